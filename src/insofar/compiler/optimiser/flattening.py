"""Turns a value's outer `if` and `let` into statements, and splits what is assigned at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from insofar.compiler.terms import Term, Variable, assign, assigned_pairs, block, read
from insofar.compiler.types import BOOL

_Pair = tuple[Term, Term]


def flattened(body: Term) -> Term:
    return block(each for statement in body.args for each in _statement(statement))


def _statement(statement: Term) -> Iterator[Term]:
    if statement.op == "return":
        yield from _delivered(statement.args[0], lambda value: Term("return", args=[value]))
    elif statement.op == "assign":
        yield from _assignments(assigned_pairs(statement))
    elif statement.op == "unpack":
        *targets, value = statement.args
        before: list[Term] = []
        targets = [_pinned(each, before) for each in targets]
        yield from (*before, Term("unpack", args=[*targets, value]))
    else:
        yield statement.mapped(lambda part: flattened(part) if part.op == "block" else part)


def _delivered(value: Term, store: Callable[[Term], Term]) -> Iterator[Term]:
    is_call_last = value.op in ("&&", "||", "==>") and store(value).op == "return"
    if is_call_last and any(each.op == "call" for each in value.args[1].walk()):
        guard, rest = value.args
        settled = Term("literal", BOOL, data=value.op != "&&")
        value = Term(
            "if", BOOL, [guard, *((settled, rest) if value.op == "||" else (rest, settled))]
        )
    if value.op == "let":
        if len(value.data) == 1:
            yield from _assignments([(read(value.data[0]), value.args[0])])
        else:
            yield Term("unpack", args=[*map(read, value.data), value.args[0]])
        yield from _delivered(value.args[1], store)
    elif value.op == "if":
        branches = (block(_delivered(each, store)) for each in value.args[1:])
        yield Term("when", args=[value.args[0], *branches])
    elif not ((stored := store(value)).op == "assign" and _is_idle(*stored.args)):
        yield stored


def _is_idle(target: Term, value: Term) -> bool:
    return target.op == "variable" and value.reads(target.data)


def _assignments(pairs: list[_Pair]) -> Iterator[Term]:
    """A container is assigned alone where it can be, so that it may be changed in place."""
    if len(pairs) == 1 and pairs[0][0].op == "variable":
        yield from _delivered(pairs[0][1], lambda value: assign(pairs[0][0], value))
        return
    if any(target.type.is_container for target, _ in pairs):
        for pair in pairs:
            rest = [each for each in pairs if each is not pair]
            others = block(term for each in rest for term in each).variables()
            if pair[0].op == "variable" and pair[0].data not in others:
                yield from (*_assignments([pair]), *_assignments(rest))
                return
    # Python works out a target only after the value, and after the targets before it are stored.
    before: list[Term] = []
    targets, assigned = list[Term](), set[Variable]()
    for target, value in pairs:
        is_late = bool(targets) or value.op == "call"
        targets.append(_pinned(target, before, assigned) if is_late else target)
        assigned |= target.variables() if target.op == "variable" else set()
    yield from (*before, Term("assign", args=[*targets, *(value for _, value in pairs)]))


def _pinned(target: Term, before: list[Term], assigned: set[Variable] | None = None) -> Term:
    """With each part that may change meanwhile in a variable of its own, set by `before`."""

    def held(part: Term) -> Term:
        reads_arrays = any(each.op in ("index", "slice", "call", "apply") for each in part.walk())
        if assigned is not None and not (reads_arrays or assigned & part.variables()):
            return part
        before.append(assign(read(Variable("place", part.type)), part))
        return before[-1].args[0]

    return target.mapped(held)
