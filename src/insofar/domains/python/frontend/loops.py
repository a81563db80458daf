"""Iteration."""

from __future__ import annotations

import ast
from collections.abc import Callable

from . import outside, sequences
from .machine import Machine
from .values import ARGUMENT, HELD, SET, STR, Const, Owner, Value, is_letter

# A loop over a few known values is translated once for each, within this many syntax nodes.
_UNROLLING_BUDGET = 2_500
_MAX_CONSTANT_TRIPS = 64
_MAX_OTHER_TRIPS = 4
_TESTS = ast.Compare | ast.UnaryOp | ast.Call


def for_each(m: Machine, iterable: Value, body: ast.AST, each: Callable[[Value], object]) -> None:
    """Translates `each` for every element. What follows runs when the elements are used up."""
    parts = _few_parts(m, iterable, body)
    if parts is not None:
        outer, m.unrolling = m.unrolling, m.unrolling * max(len(parts), 1)
        trips = m.trips
        for index, part in enumerate(parts):
            m.trips = (*trips, index)
            if m.flow.alive:
                each(part)
        m.unrolling, m.trips = outer, trips
        return
    before = sequences.contents(m, iterable)
    site = m.site("loop")
    holder = m.knowledge.intern(("seen", site), Owner)
    holder.born = m.flow.tick()
    seen = (holder, "seen")
    m.flow.refine(seen, Value(sequences.empty(m).term, HELD))
    changing = sequences.may_change(m, iterable)
    steady = True

    def trip() -> None:
        nonlocal steady
        now = sequences.contents(m, iterable) if changing else before
        steady = now.term == before.term
        m.flow.maybe(lambda: m.flow.jump(used_up))
        element = sequences.element(m, now)
        if not element.shape:
            m.flow.stop()
            return
        each(element)
        so_far = m.flow.get(seen) or m.nothing
        longer = sequences.joined(m, so_far, sequences.listing(m, [element]))
        m.flow.refine(seen, Value(longer.term, HELD))

    with m.flow.join() as used_up:
        m.flow.repeat(site, trip)
    if steady and m.flow.alive:
        _cover(m, iterable, before, m.flow.get(seen) or m.nothing)


def _cover(m: Machine, iterable: Value, contents: Value, seen: Value) -> None:
    """Whatever held of each element that got through the loop holds of all of them."""
    m.relate("Subset", contents.term, seen.term)
    is_text = iterable.is_all(STR.type_name, ARGUMENT.type_name, "builtins.NoneType")
    if is_text and outside.is_unchanged(m, iterable):
        m.relate("Spelled", iterable.term, seen.term)


def _few_parts(m: Machine, iterable: Value, body: ast.AST) -> tuple[Value, ...] | None:
    parts = sequences.parts_of(m, iterable)
    if parts is None or m.analysis.coarse:
        return None
    constant = all(isinstance(atom, Const) for part in parts for atom in part.shape)
    size = m.knowledge.intern(("size", body), lambda: sum(1 for _ in ast.walk(body)))
    if len(parts) > (_MAX_CONSTANT_TRIPS if constant else _MAX_OTHER_TRIPS):
        return None
    if len(parts) * size * m.unrolling > _UNROLLING_BUDGET:
        return None
    # A set's order is unknown, and characters picked in a loop can spell anything, so these
    # are taken one by one only if they are just tested.
    spelling = m.may_repeat and any(is_letter(part.text) for part in parts)
    return None if (spelling or iterable.is_any(SET)) and not _only_tests(body) else parts


def _only_tests(body: ast.AST) -> bool:
    if isinstance(body, ast.For):
        match body.body:
            case [ast.If(test, [ast.Raise() | ast.Return(ast.Constant() | None)], [])]:
                return _only_tests(test)
        return False
    if isinstance(body, ast.GeneratorExp | ast.ListComp | ast.SetComp):
        tests = [body.elt, *(test for clause in body.generators for test in clause.ifs)]
        return isinstance(body.elt, _TESTS) and all(map(_only_tests, tests))
    if isinstance(body, ast.expr) and not isinstance(body, ast.DictComp):
        kinds = ast.Call | ast.NamedExpr | ast.ListComp | ast.Await
        return all(is_query(node) for node in ast.walk(body) if isinstance(node, kinds))
    return False


def is_query(node: ast.AST) -> bool:
    """Whether this is, by its name, a call that changes nothing."""
    match node:
        case ast.Call(ast.Attribute(_, name) | ast.Name(name)):
            return name.startswith("is") or name in _QUERIES
    return False


_QUERIES = frozenset({"startswith", "endswith", "match", "fullmatch", "search", "lower", "upper"})
