"""Cheaper expressions: small functions inlined, and claims about all pairs checked in one pass."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from insofar.compiler.errors import UnsupportedError
from insofar.compiler.terms import (
    ORDERED,
    ORDERS,
    REPEATING,
    TRUE,
    Instance,
    Routine,
    Term,
    Variable,
    joined,
    operands,
    plus,
    read,
    same,
    substituted,
)
from insofar.compiler.types import BOOL, INT, Type

_LARGEST_INLINED = 24


def simplified(term: Term, translated: Callable[[Instance], Routine]) -> Term:
    def visit(part: Term) -> Term:
        if not part.args:
            return part
        if (done := seen.get(part)) is None:
            done = part.mapped(visit)
            if done.op == "call":
                with contextlib.suppress(UnsupportedError):
                    done = _inlined(done, translated(done.data))
            elif done.op == "forall":
                done = _in_one_pass(done)
            seen[part] = done
        return done

    # A chain of comparisons shares its middle terms, and stays one if they are still shared.
    seen: dict[Term, Term] = {}
    return visit(term)


def _inlined(call: Term, callee: Routine) -> Term:
    """A verified argument has a value and no effect, so it may be worked out late, or never."""
    parts = list(callee.body.walk())
    if not callee.pure or len(parts) > _LARGEST_INLINED:
        return call
    if any(each.op in (*REPEATING, "let", "call", "default") for each in parts):
        return call
    given = dict(zip(callee.parameters, call.args, strict=True))
    if any(value.args and sum(p.reads(name) for p in parts) > 1 for name, value in given.items()):
        return call

    def filled(part: Term) -> Term:
        return given[part.data] if part.op == "variable" else part.mapped(filled)

    return filled(callee.body)


def _in_one_pass(claim: Term) -> Term:
    """That a range is sorted, or has no item twice, needs no look at each pair."""
    guard, body = claim.args
    conditions = operands(guard, "&&")
    while body.op == "==>":
        conditions, body = conditions + operands(body.args[0], "&&"), body.args[1]
    if [each.type for each in claim.data] != [INT, INT] or body.op not in (*ORDERS, "!="):
        return claim
    links = [each for each in conditions if set(claim.data) <= each.variables()]
    if len(links) != 1 or not all(each.op == "variable" for each in links[0].args):
        return claim
    link, bounds = links[0], [each for each in conditions if each is not links[0]]
    if link.op not in ("<", "<=", "!=") or body.args[0].type.kind not in ORDERED:
        return claim
    first, second = (each.data for each in link.args)
    item, other = body.args if first in body.args[0].variables() else body.args[::-1]
    if second in item.variables() or not same(substituted(item, first, read(second)), other):
        return claim
    if not _share_a_range(bounds, first, second, ordered=link.op != "!="):
        return claim
    if body.op == "!=" and link.op != "<=":
        return _all_different(item, first, second, [*bounds, link])
    if body.op == "!=" or link.op == "!=" or (link.op == "<=" and body.op in ("<", ">")):
        return claim
    following = plus(read(first), 1)
    guard = substituted(joined("&&", bounds), second, following)
    return Term("forall", BOOL, [guard, substituted(body, second, following)], [first])


def _share_a_range(bounds: list[Term], first: Variable, second: Variable, *, ordered: bool) -> bool:
    """If `ordered`, the lower bounds of `first` and the upper ones of `second` hold of both."""
    for bound in bounds:
        sides = [side for side in bound.args if side.variables() & {first, second}]
        if bound.op not in ("<", "<=") or len(sides) != 1 or sides[0].op != "variable":
            return False
        own = sides[0].data
        is_lower = bound.args[1] is sides[0]
        twin = substituted(bound, own, read(second if own is first else first))
        if not (ordered and is_lower == (own is first)) and not any(same(twin, b) for b in bounds):
            return False
    return True


def _all_different(item: Term, first: Variable, second: Variable, conditions: list[Term]) -> Term:
    """With fewer than two indices there is no pair, and `item` need not have a value."""
    indices = joined("&&", [substituted(each, second, read(first)) for each in conditions[:-1]])

    def count(of: Term) -> Term:
        return Term("size", INT, [Term("set-of", Type("set", (of.type,)), [indices, of], [first])])

    has_pair = Term("exists", BOOL, [joined("&&", conditions), TRUE], [first, second])
    return Term("==>", BOOL, [has_pair, Term("==", BOOL, [count(item), count(read(first))])])
