"""Finds the widest ranges of indices over which a claim holds in all sampled states.

Each range and each claim is a mask with a bit for each state and index, so a test is one `&`.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from insofar.search import terms
from insofar.search.execution.values import State, UndefinedError
from insofar.search.proofs.guesses.elements import Claim
from insofar.search.proofs.guesses.scope import Scope

# Indices run from -1, so that a range which starts too early is seen to.
_WIDTH = 11
_STATES = {1: 56, 2: 28}
_MOST_RANGES = {1: 400, 2: 70}
_MOST_KEPT = 5
_LEAST_SHARE = 0.12
_MOST_CONFIRMED = 14


@dataclass(frozen=True)
class _Range:
    low: str
    high: str
    bits: tuple[int, ...]

    def around(self, middle: str) -> str:
        low, high = (terms.read(each) for each in (self.low, self.high))
        start = f"{terms.shifted(self.low, -1)} <" if low.text.endswith("+ 1") else f"{self.low} <="
        end = (
            f"<= {terms.shifted(self.high, -1)}" if high.text.endswith("+ 1") else f"< {self.high}"
        )
        return f"{start} {middle} {end}"


class Ranges:
    """For the states in which some condition holds."""

    def __init__(self, scope: Scope, states: Sequence[State]) -> None:
        self._scope = scope
        self._all = states
        small = [
            s
            for s in states
            if all(abs(scope.machine.value(n, s)) < _WIDTH for n in scope.counters[:1] if n in s)
        ]
        self._states = (small or list(states))[: _STATES[1]]

    def statements(self, claim: Claim) -> Iterator[str]:
        count = len(claim.indices)
        truth = self._truth(claim)
        if truth is None:
            return
        if claim.sought:
            found = self._somewhere(claim, *truth)
        else:
            found = self._throughout(claim, truth[0])
        kept: list[int] = []
        tried = 0
        for mask, text in found:
            if any((other & ~mask if claim.sought else mask & ~other) == 0 for other in kept):
                continue
            tried += 1
            if self._scope.moves(text) and self._scope.machine.always(text, self._all):
                kept.append(mask)
                yield text
            if len(kept) >= _MOST_KEPT - 3 * claim.sought or tried > _MOST_CONFIRMED // count:
                return

    @cached_property
    def _ranges(self) -> list[_Range]:
        """Simplest first, and no two alike."""
        scope, ends = self._scope, []
        mirrors = [
            f"{n} - {c}"
            for n in scope.marks
            if n.endswith(("Length", "|")) and not scope.moves(n)
            for c in scope.counters[:1]
        ]
        for cost, step in enumerate((0, 1, -1)):
            for place, mark in enumerate(scope.distinct([*scope.marks, *mirrors[:1]])):
                if values := scope.machine.values(mark, self._states):
                    edges = [min(max(value + step + 1, 0), _WIDTH) for value in values]
                    ends.append(
                        (cost + len(mark) / 12 + place / 50, terms.shifted(mark, step), edges)
                    )
        found: dict[tuple[int, ...], _Range] = {}
        for low, high in sorted(
            itertools.permutations(ends, 2), key=lambda pair: pair[0][0] + pair[1][0]
        ):
            bits = tuple(max((1 << b) - (1 << a), 0) for a, b in zip(low[2], high[2], strict=True))
            # A range that is nearly always empty or tiny fits the samples by accident.
            is_common = sum(map(bool, bits)) >= _LEAST_SHARE * len(bits)
            if max(map(int.bit_count, bits)) > 1 and is_common and high[1] not in ("1", "2"):
                found.setdefault(bits, _Range(low[1], high[1], bits))
        return list(found.values())

    @cached_property
    def _lines(self) -> list[tuple[_Range, int]]:
        return [(each, _packed(each.bits, _WIDTH)) for each in self._ranges[: _MOST_RANGES[1]]]

    @cached_property
    def _planes(self) -> list[tuple[_Range, int, int]]:
        """The masks of each range, for the first index and for the second."""
        full, found = (1 << _WIDTH) - 1, []
        for each in [r for r in self._ranges if not any(bits & 1 for bits in r.bits)][
            : _MOST_RANGES[2]
        ]:
            bits = each.bits[: _STATES[2]]
            rows = [_packed([full * (b >> n & 1) for n in range(_WIDTH)], _WIDTH) for b in bits]
            columns = [_packed([b] * _WIDTH, _WIDTH) for b in bits]
            found.append((each, _packed(rows, _WIDTH**2), _packed(columns, _WIDTH**2)))
        return found

    def _truth(self, claim: Claim) -> tuple[int, int] | None:
        """Where it is true, and where it is well formed."""
        machine, count = self._scope.machine, len(claim.indices)
        holds = defined = 0
        points = list(itertools.product(range(-1, _WIDTH - 1), repeat=count))
        for place, state in enumerate(self._states[: _STATES[count]]):
            if place == 12 and not holds:
                return None
            known = self._scope.tables.setdefault((claim.text, id(state)), [])
            if not known:
                values = machine.table(claim.text, state, claim.indices, points)
                known += [
                    _packed([v is True for v in values], 1),
                    _packed([v is not UndefinedError for v in values], 1),
                ]
            holds |= known[0] << place * len(points)
            defined |= known[1] << place * len(points)
        return (holds, defined) if holds else None

    def _throughout(self, claim: Claim, holds: int) -> list[tuple[int, str]]:
        shapes = self._shapes(claim.indices, ~holds)
        # The widest may be so by accident, and the simplest is the likeliest to be meant.
        chosen = [*shapes[:1], *_widest(sorted(shapes, key=lambda each: -each[0].bit_count()))]
        head = f"forall {', '.join(claim.indices)} ::"
        return [(mask, f"{head} {terms.implies(text, claim.text)}") for mask, text in chosen]

    def _somewhere(self, claim: Claim, holds: int, defined: int) -> list[tuple[int, str]]:
        count = len(claim.indices)
        size, states = _WIDTH**count, len(self._states[: _STATES[count]])
        blocks = [((1 << size) - 1) << size * place & holds for place in range(states)]
        if not all(blocks):
            return []
        shapes = [
            each
            for each in self._shapes(claim.indices, ~defined)
            if all(each[0] & b for b in blocks)
        ]
        shapes.sort(key=lambda shape: shape[0].bit_count())
        head = f"exists {', '.join(claim.indices)} ::"
        return [
            (mask, f"{head} {text} && {terms.wrap(claim.text, terms.RELATION)}")
            for mask, text in shapes[:60]
        ]

    def _shapes(self, indices: Sequence[str], forbidden: int) -> list[tuple[int, str]]:
        if len(indices) == 1:
            return [
                (mask, each.around(indices[0]))
                for each, mask in self._lines
                if not mask & forbidden
            ]
        first, second = indices
        found: dict[int, str] = {}
        for extra, cut in self._cuts(first, second):
            for one, rows, own_columns in self._planes:
                rows &= cut
                danger = rows & forbidden
                if extra.startswith(f"{first} < ") and not own_columns & danger:
                    rest = extra.removeprefix(f"{first} < {second}")
                    found.setdefault(rows & own_columns, one.around(f"{first} < {second}") + rest)
                for other, _, columns in self._planes if "&&" not in extra else ():
                    if not columns & danger and rows & columns not in found:
                        parts = (one.around(first), other.around(second), extra)
                        found[rows & columns] = " && ".join(filter(None, parts))
        return [(mask, text) for mask, text in found.items() if mask]

    def _cuts(self, first: str, second: str) -> Iterator[tuple[str, int]]:
        states, span = self._states[: _STATES[2]], range(-1, _WIDTH - 1)
        ordered = [a < b for a in span for b in span]
        yield f"{first} < {second}", _packed([_packed(ordered, 1)] * len(states), _WIDTH**2)
        yield "", -1
        for name in self._scope.counters[:2] if self._scope.writes_heap else ():
            holes = self._scope.machine.values(name, states) or ()
            masks = [_packed([a < b != hole for a in span for b in span], 1) for hole in holes]
            yield f"{first} < {second} && {second} != {name}", _packed(masks, _WIDTH**2)


def _widest(shapes: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Spares the parser the shapes that lie inside several wider ones."""
    seen: list[int] = []
    for mask, text in shapes:
        if sum(not mask & ~other for other in seen) < 4:
            seen.append(mask)
            yield mask, text
        if len(seen) >= 40:
            return


def _packed(parts: Sequence[int], width: int) -> int:
    return sum(part << width * place for place, part in enumerate(parts) if part)
