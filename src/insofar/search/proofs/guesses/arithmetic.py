"""Bounds, remainders and polynomial equations that the sampled states obey."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from insofar.search import terms
from insofar.search.execution.values import State
from insofar.search.proofs.guesses.scope import Scope

_MOST_UNKNOWNS = 8
_MOST_MONOMIALS = 45
_HIGHEST_POWER = 5
_LARGEST_COEFFICIENT = 1000
Monomial = tuple[str, ...]


def bounds(scope: Scope, states: Sequence[State]) -> Iterator[str]:
    sizes = [
        f"|{name}|" for name in scope.of_sort("set", "multiset", "map") if name in scope.changed
    ]
    numbers = [*dict.fromkeys([*scope.counters, *scope.marks, *sizes])]
    values = {text: scope.machine.values(text, states) for text in numbers}
    moving = [text for text in numbers if scope.moves(text)]
    for index, text in enumerate(moving):
        for other in (each for each in numbers if each not in moving[: index + 1]):
            first, second = values[text], values[other]
            if (
                not first
                or not second
                or (_is_compound(text) and _is_compound(other) and other in moving)
            ):
                continue
            gaps = [a - b for a, b in zip(first, second, strict=True)]
            yield from _at_most(other, text, -min(gaps))
            yield from _at_most(text, other, max(gaps))
    for name in scope.of_sort("real"):
        yield from (
            f"0.0 {operator} {name}" for operator in ("<", "<=", ">=") if name in scope.changed
        )


def alternatives(scope: Scope) -> Iterator[str]:
    """A variable that is always one of two others."""
    for name in scope.counters[:4]:
        values = scope.signature(name)
        others = [
            each for each in scope.marks[:7] if each != name and scope.signature(each) != values
        ]
        yield from (f"{name} == {a} || {name} == {b}" for a, b in itertools.combinations(others, 2))


def remainders(scope: Scope) -> Iterator[str]:
    divisions = (
        p
        for user in (scope.member, *scope.declarations.reached_from(scope.member))
        for p in user.walk()
        if terms.is_binary(p, "%", "/")
    )
    divisors = ["2", *(each["right"].text for each in divisions)]
    for divisor in (each for each in dict.fromkeys(divisors) if scope.sort(each) == "int"):
        by = terms.wrap(divisor)
        for name in scope.counters:
            yield from (f"{name} % {by} == {rest}" for rest in ("0", "1"))
            if name in scope.initial:
                yield f"{name} % {by} == {terms.wrap(scope.initial[name])} % {by}"


def equations(scope: Scope, states: Sequence[State]) -> Iterator[str]:
    """Each monomial that is a linear combination of simpler ones gives an equation."""
    atoms = [
        t
        for t in dict.fromkeys([*scope.marks, *scope.counters, *scope.of_sort("real")])
        if not _is_compound(t) and terms.read(t).kind != "int"
    ]
    read = terms.free_names(scope.loop).union(
        *(terms.free_names(terms.read(t)) for t in scope.initial.values())
    )
    atoms = [
        text for text in atoms if scope.moves(text) or terms.free_names(terms.read(text)) & read
    ]
    fixed = [text for text in atoms if not scope.moves(text)]
    moving = [text for text in atoms if scope.moves(text)][:_MOST_UNKNOWNS]
    atoms = fixed[: _MOST_UNKNOWNS - len(moving) + 2] + moving
    columns = {text: values for text in atoms if (values := scope.machine.values(text, states))}
    rows = list(dict.fromkeys(zip(*columns.values(), strict=True)))[: 2 * _MOST_MONOMIALS]
    columns = dict(zip(columns, zip(*rows, strict=True), strict=False))
    basis = _Basis()
    explained: list[Monomial] = []
    for monomial in itertools.islice(_monomials(scope, list(columns)), _MOST_MONOMIALS):
        if len(monomial) > 1 and (
            basis.rank + 3 > len(rows) or any(_divides(m, monomial) for m in explained)
        ):
            continue
        vector = [math.prod(columns[name][row] for name in monomial) for row in range(len(rows))]
        if relation := basis.add(monomial, vector):
            lone = [
                each
                for each in relation
                if len(each) == 1
                and all(each[0] not in other for other in relation if other != each)
            ]
            explained += lone[-1:] if lone and len(monomial) > 1 else [monomial]
            if max(map(abs, relation.values())) <= _LARGEST_COEFFICIENT:
                yield _written(
                    scope, relation, lone[-1] if lone and len(monomial) > 1 else monomial
                )


def _monomials(scope: Scope, atoms: Sequence[str]) -> Iterator[Monomial]:
    yield ()
    yield from ((each,) for each in atoms)
    users = (scope.member, *scope.declarations.reached_from(scope.member))
    if any(terms.is_binary(part, "*", "/") for user in users for part in user.walk()):
        counters = [each for each in atoms if each in scope.counters[:2]]
        yield from (
            (each,) * power for each in counters[:1] for power in range(2, _HIGHEST_POWER + 1)
        )
        yield from (
            m
            for m in itertools.combinations_with_replacement(atoms, 2)
            if set(m) != set(counters[:1])
        )


class _Basis:
    """Gaussian elimination in integers, which remembers how each vector was made."""

    def __init__(self) -> None:
        self._vectors: list[tuple[int, list[int], dict[Monomial, int]]] = []

    @property
    def rank(self) -> int:
        return len(self._vectors)

    def add(
        self, monomial: Monomial, values: Sequence[int | Fraction]
    ) -> dict[Monomial, int] | None:
        """The coefficients of a sum that is always zero, if this vector makes one."""
        scale = math.lcm(*(each.denominator for each in values))
        vector, recipe = [int(each * scale) for each in values], {monomial: scale}
        for pivot, other, other_recipe in self._vectors:
            if theirs := vector[pivot]:
                ours = other[pivot]
                vector = [ours * a - theirs * b for a, b in zip(vector, other, strict=True)]
                recipe = {
                    m: ours * recipe.get(m, 0) - theirs * other_recipe.get(m, 0)
                    for m in other_recipe | recipe
                }
                common = math.gcd(*vector, *recipe.values())
                vector = [each // common for each in vector]
                recipe = {m: factor // common for m, factor in recipe.items() if factor}
        if any(vector):
            self._vectors.append((next(n for n, each in enumerate(vector) if each), vector, recipe))
            return None
        return recipe


def _written(scope: Scope, relation: dict[Monomial, int], subject: Monomial) -> str:
    is_real = any(scope.sort(name) == "real" for monomial in relation for name in monomial)

    def product(monomial: Monomial, factor: int) -> str:
        names = [f"{n} as real" if is_real and scope.sort(n) == "int" else n for n in monomial]
        number = f"{factor}.0" if is_real else str(factor)
        return " * ".join([number] * (factor != 1 or not names) + names)

    sign = 1 if relation[subject] > 0 else -1
    rest = sorted(
        ((m, -sign * factor) for m, factor in relation.items() if m != subject),
        key=lambda each: (each[1] < 0, -len(each[0])),
    )
    total = " ".join(
        f"{'+' if factor > 0 else '-'} {product(m, abs(factor))}" for m, factor in rest
    )
    total = total.removeprefix("+ ") or product((), 0)
    total = "-" + total[2:] if total[0] == "-" else total
    return f"{product(subject, abs(relation[subject]))} == {total}"


def _at_most(low: str, high: str, excess: int) -> Iterator[str]:
    """From the most by which `low` was seen to exceed `high`."""
    if excess in (1, 2) and not high.isdecimal() and not low.isdecimal():
        yield f"{low} <= {terms.shifted(high, excess)}"
    elif excess == 1:
        yield (
            f"{terms.shifted(low, -1)} <= {high}"
            if low.isdecimal()
            else f"{low} <= {terms.shifted(high, 1)}"
        )
    if excess <= 0:
        yield f"{low} <= {high}"
    if excess < 0:
        yield f"{low} < {high}"


def _divides(factor: Monomial, monomial: Monomial) -> bool:
    return all(factor.count(name) <= monomial.count(name) for name in factor)


def _is_compound(text: str) -> bool:
    return terms.read(text).kind in ("binary", "unary")
