"""Recognises a function whose recursion steps along one integer or one sequence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from insofar.search.bodies.arithmetic import ZERO, isolate, minus, plus
from insofar.search.bodies.reading import Routine
from insofar.search.bodies.terms import (
    ABSENT,
    FALSE,
    MIRROR,
    TRUE,
    Term,
    binary,
    conditional,
    index,
    name,
    outside_binders,
    rebuild,
    rewrite,
    size,
)

_WIDEST_WINDOW = 8


@dataclass(frozen=True)
class Recurrence:
    """Each position needs only the `window` before it, going in `direction` (1 or -1).

    A position is the integer `parameter` itself, or where a `sliced` sequence is cut.
    """

    function: Routine
    parameter: str
    sliced: bool
    direction: int
    window: int

    def argument(self, whole: Term, position: Term) -> Term:
        return cut(whole, position, self.direction) if self.sliced else position

    def step(self, call: Term, earlier: Sequence[Term]) -> Term:
        """The value of a call, given the values at the positions just before it."""
        slot = list(self.function.parameters).index(self.parameter)
        here = position_of(call.args[slot], self.direction) if self.sliced else call.args[slot]

        def known(part: Term) -> Term | None:
            if part.kind != "call" or part.value != call.value:
                return None
            there = position_of(part.args[slot], self.direction) if self.sliced else part.args[slot]
            gap = abs(minus(here, there).integer or 0)
            return earlier[gap - 1] if 0 < gap <= len(earlier) else None

        return rewrite(unslice(self.function.applied(call.args)), known)

    def base(self, body: Term, variable: str) -> Term | None:
        """The last position that the body answers without recursion."""
        found = []
        for guard in _base_guards(branches(body, self.function.name), self.function.name):
            for test in guard.walk():
                alone = test.is_binary(*MIRROR) and isolate(test.args[0], test.args[1], variable)
                if alone and alone[0] == 1:
                    symbol = MIRROR[test.value] if alone[2] else test.value
                    short = symbol in (("<", ">=") if self.direction > 0 else (">", "<="))
                    found.append(plus(alone[1], -self.direction if short else 0))
        gaps = {each: minus(each, found[0]).integer for each in found}
        return max(found, key=lambda each: self.direction * (gaps[each] or 0), default=None)


def own_calls(term: Term, function: str) -> list[Term]:
    return [part for part in term.walk() if part.kind == "call" and part.value == function]


def varying(function: Routine) -> Mapping[str, list[Term]]:
    """For each parameter that recursion changes, what it is changed to."""
    calls = own_calls(function.body, function.name)
    changes = {
        each: [call.args[slot] for call in calls if call.args[slot] != name(each)]
        for slot, each in enumerate(function.parameters)
    }
    return {each: values for each, values in changes.items() if values}


def recurrence(function: Routine) -> Recurrence | None:
    changes = varying(function)
    if len(changes) != 1:
        return None
    [(parameter, values)] = changes.items()
    whole = name(parameter)
    direction = slicing(whole, values)
    if direction:
        start = size(whole) if direction > 0 else ZERO
        gaps = [minus(start, position_of(each, direction)).integer for each in values]
    elif function.parameters[parameter] in ("int", "nat"):
        gaps = [minus(whole, each).integer for each in values]
    else:
        return None
    steps = [gap for gap in gaps if gap and abs(gap) <= _WIDEST_WINDOW]
    if len(steps) < len(gaps) or min(steps) * max(steps) < 0 or min(map(abs, steps)) > 1:
        return None
    sign = 1 if steps[0] > 0 else -1
    return Recurrence(function, parameter, bool(direction), sign, max(map(abs, steps)))


def slicing(whole: Term, values: Sequence[Term]) -> int:
    """1 if all the values are prefixes of a sequence, -1 if all are suffixes, else 0."""
    if all(each.kind == "slice" and each.args[0] == whole for each in values):
        if all(each.args[1] in (ABSENT, ZERO) for each in values):
            return 1
        if all(each.args[2] in (ABSENT, size(whole)) for each in values):
            return -1
    return 0


def cut(whole: Term, position: Term, direction: int) -> Term:
    ends = (ABSENT, position) if direction > 0 else (position, ABSENT)
    return Term("slice", args=(whole, *ends))


def position_of(piece: Term, direction: int) -> Term:
    return _ends(piece)[direction > 0]


def _ends(piece: Term) -> tuple[Term, Term]:
    whole, low, high = piece.args
    return (ZERO if low == ABSENT else low), (size(whole) if high == ABSENT else high)


def unslice(term: Term) -> Term:
    """Reads through slices, so that no loop copies a sequence just to look into it."""
    term = rebuild(term, map(unslice, term.args)) if term.args else term
    if term.kind not in ("size", "index", "slice") or term.args[0].kind != "slice":
        return term
    whole, (low, high) = term.args[0].args[0], _ends(term.args[0])
    if term.args[0].args[1:] == (ABSENT, ABSENT):
        return term
    if term.kind == "size":
        return minus(high, low)
    if term.kind == "index":
        return index(whole, plus(low, term.args[1]))
    start = plus(low, ZERO if term.args[1] == ABSENT else term.args[1])
    end = high if term.args[2] == ABSENT else plus(low, term.args[2])
    ends = (ABSENT if start == ZERO else start, ABSENT if end == size(whole) else end)
    return Term("slice", args=(whole, *ends))


def slice_facts(term: Term) -> list[Term]:
    """What Dafny must be told to see that `unslice` changes nothing."""
    nested = (part for part in outside_binders(term) if part.kind == "slice")
    twice = dict.fromkeys(part for part in nested if part.args[0].kind == "slice")
    return [binary("==", each, unslice(each)) for each in twice]


def branches(term: Term, function: str) -> Term:
    """As a tree of `if`s, so that no call of the function hides behind a short circuit."""
    if not own_calls(term, function) or term.bound:
        return term
    if term.kind == "if":
        guard, then, otherwise = term.args
        return Term("if", args=(guard, branches(then, function), branches(otherwise, function)))
    if term.kind in ("and", "or") or term.is_binary("==>"):
        rest = branches(
            rebuild(term, term.args[1:]) if term.value == "" else term.args[1], function
        )
        if term.kind == "or":
            return Term("if", args=(term.args[0], TRUE, rest))
        return Term("if", args=(term.args[0], rest, FALSE if term.kind == "and" else TRUE))
    for slot, each in enumerate(term.args):
        if each.kind == "if" and own_calls(each, function):
            arms = [(*term.args[:slot], arm, *term.args[slot + 1 :]) for arm in each.args[1:]]
            lifted = conditional(each.args[0], *(rebuild(term, arm) for arm in arms))
            return branches(lifted, function)
    return term


def leaves(tree: Term) -> Iterator[Term]:
    if tree.kind == "if":
        yield from leaves(tree.args[1])
        yield from leaves(tree.args[2])
    else:
        yield tree


def _base_guards(tree: Term, function: str) -> Iterator[Term]:
    if tree.kind == "if" and own_calls(tree, function):
        if not own_calls(tree.args[0], function) and not all(
            own_calls(arm, function) for arm in tree.args[1:]
        ):
            yield tree.args[0]
        for arm in tree.args[1:]:
            yield from _base_guards(arm, function)
