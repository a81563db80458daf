"""Sequences that the clauses about an unknown one suggest: by map, filter or sort."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from insofar.search.bodies.arithmetic import ZERO, bounds, domain, isolate, linear, minus, plus
from insofar.search.bodies.terms import (
    SLOT,
    TRUE,
    Term,
    all_of,
    binary,
    conditional,
    conjuncts,
    implication,
    index,
    name,
    negation,
    number,
    rewrite,
    sides,
    size,
    substitute,
)

# Solves for one item: its name and the clauses about it give the values to try.
ItemSolver: TypeAlias = Callable[[str, Sequence[Term]], list[Term]]

# No Dafny name holds a space, so these can clash with none.
PLACE, _ITEM = "the place", "the item"
_LONGEST_DISPLAY = 8


def maps(unknown: str, facts: Sequence[Term], solve: ItemSolver) -> Iterator[Term]:
    """A length, and what stands at each place."""
    goal = name(unknown)
    lengths = [
        right
        for fact in facts
        for left, symbol, right in sides(fact)
        if left == size(goal) and symbol == "==" and unknown not in right.free
    ]
    if not lengths:
        return
    length = lengths[0]
    known = [rewrite(each, lambda part: length if part == size(goal) else None) for each in facts]
    pieces: dict[Term, list[Term]] = {}
    for fact in known:
        for where, claim in _pieces(unknown, fact, length):
            pieces.setdefault(where, []).append(claim)
    everywhere = pieces.pop(TRUE, [])
    solved = [(where, solve(_ITEM, [*claims, *everywhere])) for where, claims in pieces.items()]
    solved = [(where, items) for where, items in solved if items]
    if items := solve(_ITEM, everywhere):
        for item in items[:2]:
            yield _map(length, item)
    if length == ZERO:
        yield Term("display")
    elif solved:
        item = solved[-1][1][0]
        for where, items in reversed(solved[:-1]):
            item = conditional(where, items[0], item)
        yield _map(length, item)


def _map(length: Term, item: Term) -> Term:
    if length.integer is not None and length.integer <= _LONGEST_DISPLAY:
        places = range(length.integer)
        return Term("display", args=tuple(substitute(item, {PLACE: number(at)}) for at in places))
    return Term("map", "", (length, item), (PLACE,))


def _pieces(unknown: str, fact: Term, length: Term) -> Iterator[tuple[Term, Term]]:
    """Which places a clause speaks of, and what it says of the item at such a place."""
    goal, place = name(unknown), name(PLACE)
    for left, symbol, right in sides(fact):
        if symbol == "==" and left.kind == "slice" and left.args[0] == goal:
            low, high = (each if each.args or each.value else None for each in left.args[1:])
            inside = [binary("<=", low or ZERO, place), binary("<", place, high or length)]
            item = index(right, minus(place, low or ZERO))
            yield _trimmed(inside, length), binary("==", name(_ITEM), item)
            return
    quantified = fact.kind == "forall" and len(fact.bound) == 1
    body = fact.args[0] if quantified else fact
    places = [part.args[1] for part in body.walk() if part.kind == "index" and part.args[0] == goal]
    for last in dict.fromkeys(places):
        # A clause that ties two places together defines the later one.
        gaps = [minus(last, each).integer for each in places]
        if any(gap is not None and gap < 0 for gap in gaps):
            continue
        marked = rewrite(body, _marking(index(goal, last)))
        if not quantified:
            yield binary("==", place, last), marked
        elif alone := isolate(last, place, fact.bound[0]):
            factor, rest, _ = alone
            value = rest if factor == 1 else binary("/", rest, number(factor))
            premises, claim = implication(substitute(marked, {fact.bound[0]: value}))
            if factor > 1:
                premises.insert(0, binary("==", binary("%", rest, number(factor)), ZERO))
            if not any(_ITEM in each.free for each in premises):
                yield _trimmed(premises, length), rewrite(claim, _tidy_index)


def _marking(item: Term) -> Callable[[Term], Term | None]:
    return lambda part: name(_ITEM) if part == item else None


def _tidy_index(part: Term) -> Term | None:
    if part.kind == "index" and len(linear(part.args[1])) > 1:
        return index(rewrite(part.args[0], _tidy_index), plus(part.args[1], 0))
    return None


def _trimmed(premises: Sequence[Term], length: Term) -> Term:
    """Without the bounds that every place meets."""
    limits = (bounds(PLACE, [each])[:2] for each in premises)
    whole = ((ZERO, None), (None, plus(length, 0)))
    return all_of(each for each, limit in zip(premises, limits, strict=True) if limit not in whole)


def filters(unknown: str, facts: Sequence[Term]) -> Iterator[Term]:
    """From a clause that says what must be in the result: just those, with repeats or without."""
    for fact in facts:
        if fact.kind != "forall" or len(fact.bound) != 1:
            continue
        premises, claim = implication(fact.args[0])
        readings = [(premises, claim)]
        readings += [([*premises, *conjuncts(left)], right) for left, _, right in sides(claim)]
        # Failing that, what the result may hold is taken for what it must hold.
        readings += [(list(conjuncts(claim)), each) for each in premises]
        for conditions, member in readings:
            if not member.is_binary("in") or member.args[1] != name(unknown):
                continue
            space = domain(fact.bound[0], fact.types[0], conditions)
            if space and unknown not in all_of(conditions).free:
                item = substitute(member.args[0], {space.variable: space.item})
                args = (space.low, space.high, space.rest, item)
                yield Term("filter", "", args, (space.variable,))
                yield Term("filter", "distinct", args, (space.variable,))


def sorts(unknown: str, kind: str, facts: Sequence[Term]) -> Iterator[Term]:
    """An ordered permutation of a sequence, or of what another clause puts in the result."""
    goal = name(unknown)
    sources = [
        right.args[0]
        for fact in facts
        for left, _, right in sides(fact)
        if _is_multiset(left) and left.args == (goal,) and _is_multiset(right)
    ]
    for fact in facts:
        claim = implication(fact.args[0])[1] if fact.kind == "forall" else TRUE
        items = [part for part in claim.walk() if part.kind == "index" and part.args[0] == goal]
        items = list(dict.fromkeys(items))
        if len(items) != 2 or not claim.is_binary("<=", ">=", "<", ">"):
            continue
        gap = minus(items[1].args[1], items[0].args[1]).integer
        first_is_earlier = items[0].args[1] == name(fact.bound[0]) if gap is None else gap > 0
        earlier, later = items if first_is_earlier else items[::-1]
        order = rewrite(claim, {earlier: name("x"), later: name("y")}.get)
        if order.free != {"x", "y"}:
            continue
        if order.value in ("<", ">"):
            order = negation(binary(order.value, order.args[1], order.args[0]))
        for source in sources or list(filters(unknown, facts))[:2]:
            yield Term("sort", kind, (source, Term("order", "", (order,), ("x", "y"))))


def _is_multiset(term: Term) -> bool:
    return term.kind == "other" and term.value.replace(" ", "") == f"multiset({SLOT})"
