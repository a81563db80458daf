"""Linear integer terms: solving for a variable, and finding the range that bounds one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from insofar.search.bodies.terms import (
    MIRROR,
    Term,
    all_of,
    binary,
    index,
    name,
    number,
    size,
    substitute,
)

ZERO, ONE = number(0), number(1)


def linear(term: Term) -> Counter[Term]:
    """The coefficient of each part. That of `ONE` is the constant."""
    parts: Counter[Term] = Counter()

    def add(part: Term, factor: int) -> None:
        if part.integer is not None:
            parts[ONE] += factor * part.integer
        elif part.kind == "negate":
            add(part.args[0], -factor)
        elif part.is_binary("+", "-"):
            add(part.args[0], factor)
            add(part.args[1], factor if part.value == "+" else -factor)
        elif part.is_binary("*") and part.args[0].integer is not None:
            add(part.args[1], factor * part.args[0].integer)
        elif part.is_binary("*") and part.args[1].integer is not None:
            add(part.args[0], factor * part.args[1].integer)
        else:
            parts[part] += factor

    add(term, 1)
    return parts


def _sum(parts: Counter[Term]) -> Term:
    total = None
    for part, factor in sorted(parts.items(), key=lambda pair: (pair[1] < 0, pair[0] == ONE)):
        if not factor:
            continue
        count = number(abs(factor))
        scaled = count if part == ONE else part if count == ONE else binary("*", count, part)
        if total is not None:
            total = binary("+" if factor > 0 else "-", total, scaled)
        elif factor > 0:
            total = scaled
        else:
            total = number(factor) if part == ONE else Term("negate", args=(scaled,))
    return total or ZERO


def plus(term: Term, other: Term | int) -> Term:
    return _sum(linear(binary("+", term, number(other) if isinstance(other, int) else other)))


def minus(term: Term, other: Term) -> Term:
    return _sum(linear(binary("-", term, other)))


def isolate(left: Term, right: Term, variable: str) -> tuple[int, Term, bool] | None:
    """`left = right` as `factor * variable = rest`, and whether that turned the sides round."""
    parts = linear(binary("-", right, left))
    factor = -parts.pop(name(variable), 0)
    if not factor or any(variable in part.free for part, count in parts.items() if count):
        return None
    if factor < 0:
        parts = Counter({part: -count for part, count in parts.items()})
    return abs(factor), _sum(parts), factor < 0


@dataclass(frozen=True)
class Domain:
    """The values `item`, for `variable` from `low` up to but not `high`, where `rest` holds."""

    variable: str
    low: Term
    high: Term
    item: Term
    rest: Term


def between(low: Term, middle: Term, high: Term) -> Term:
    return all_of((binary("<=", low, middle), binary("<", middle, high)))


def bounds(variable: str, facts: Sequence[Term]) -> tuple[Term | None, Term | None, list[Term]]:
    """The first lower bound, the first upper bound (exclusive), and the other facts."""
    low = high = None
    rest = []
    for fact in facts:
        ordered = fact.is_binary("<", "<=", ">", ">=")
        alone = isolate(fact.args[0], fact.args[1], variable) if ordered else None
        if alone and alone[0] == 1:
            symbol = MIRROR[fact.value] if alone[2] else fact.value
            if symbol[0] == ">" and low is None:
                low = plus(alone[1], int(symbol == ">"))
                continue
            if symbol[0] == "<" and high is None:
                high = plus(alone[1], int(symbol == "<="))
                continue
        rest.append(fact)
    return low, high, rest


def domain(variable: str, kind: str, facts: Sequence[Term]) -> Domain | None:
    """Where the facts confine a variable to a range of integers, or to a sequence's items."""
    for fact in facts:
        if fact.is_binary("in") and fact.args[0] == name(variable):
            source = fact.args[1]
            if variable not in source.free:
                item = index(source, name(variable))
                others = all_of(each for each in facts if each != fact)
                rest = substitute(others, {variable: item})
                return Domain(variable, ZERO, size(source), item, rest)
    low, high, remaining = bounds(variable, facts)
    low = low or (ZERO if kind == "nat" else None)
    if low is None or high is None or kind not in ("", "int", "nat"):
        return None
    return Domain(variable, low, high, name(variable), all_of(remaining))
