"""Guesses a loop's invariants, and keeps those that are true of every sampled state."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Collection, Iterable, Iterator, Sequence

from insofar.search import terms
from insofar.search.execution.values import State
from insofar.search.proofs.guesses import accumulators, arithmetic, elements, frames
from insofar.search.proofs.guesses.goals import goals
from insofar.search.proofs.guesses.ranges import Ranges
from insofar.search.proofs.guesses.scope import Scope
from insofar.search.proofs.guesses.variations import renamings, variations
from insofar.search.proofs.hints import Hint
from insofar.search.proofs.samples import near_misses

_NEAR_MISSES = 360
_FEWEST_STATES = 4
_MOST_CONDITIONS = 8
_MOST_CLAIMS = {1: 70, 2: 10}
_MOST_UNTESTED = 30
# An invariant can lean on those before it to be well formed.
BOUND, FRAME, GOAL, EQUATION, RANGE, CONDITIONAL = range(6)


class Guesses:
    """`hints` are in the order in which to prefer them."""

    def __init__(self, scope: Scope, seconds: float) -> None:
        self.scope = scope
        self.hints: list[Hint] = []
        self._seen = {terms.key(each) for each in scope.loop.clauses("invariant")}
        self._goals = list(
            dict.fromkeys(text for goal in goals(scope) for text in renamings(scope, goal))
        )
        self._false: list[str] = []
        self._refutes: dict[Hint, dict[int, bool]] = {}
        local = [name for name in scope.changed if name in scope.locals]
        self._misses = near_misses(
            scope.machine, scope.states, local, scope.writes_heap, _NEAR_MISSES
        )
        if scope.states:
            self._within(seconds, self._unconditional())
        else:
            self._untested()

    def widen(self, seconds: float) -> None:
        """Adds guesses that hold only under a condition, such as a flag."""
        if self.scope.states:
            self._within(seconds, self._conditional())

    def essential(self, dropped: Collection[Hint]) -> list[Hint]:
        """Enough of the guesses to rule out every near miss that all of them do."""
        standing = [hint for hint in self.hints if hint not in dropped]
        if not self._misses:
            return standing[:_MOST_UNTESTED]
        alive, chosen = list(range(len(self._misses))), []
        for hint in standing:
            left = [miss for miss in alive if not self._rules_out(hint, miss)]
            if len(left) < len(alive) or (hint.rank < FRAME + 1 and self._is_basic(hint)):
                alive = left
                chosen.append(hint)
        return chosen

    def informative(self, dropped: Collection[Hint]) -> list[Hint]:
        """The guesses that say more than the bounds do."""
        standing = [hint for hint in self.hints if hint not in dropped]
        bounds = [hint for hint in standing if hint.rank < FRAME]
        alive = [
            miss
            for miss in range(len(self._misses))
            if not any(self._rules_out(hint, miss) for hint in bounds)
        ]
        return [
            h for h in standing if h in bounds or any(self._rules_out(h, miss) for miss in alive)
        ]

    def _rules_out(self, hint: Hint, miss: int) -> bool:
        known = self._refutes.setdefault(hint, {})
        if miss not in known:
            claim = hint.text.removeprefix("invariant ")
            known[miss] = self.scope.machine.value(claim, self._misses[miss]) is not True
        return known[miss]

    def _is_basic(self, hint: Hint) -> bool:
        """Near misses do not show the need for these."""
        claim = terms.read(hint.text.removeprefix("invariant "))
        return hint.rank >= FRAME and (
            claim.kind in ("builtin", "call")
            or "null" in hint.text
            or any(name in self.scope.fields for name in terms.free_names(claim))
        )

    def _within(self, seconds: float, found: Iterable[tuple[int, str]]) -> None:
        machine = self.scope.machine
        deadline, machine.deadline = (
            machine.deadline,
            min(machine.deadline, time.monotonic() + seconds),
        )
        with contextlib.suppress(TimeoutError):
            for rank, text in found:
                self._add(rank, text)
        machine.deadline = deadline
        self.hints.sort(key=lambda hint: hint.rank)

    def _add(self, rank: int, text: str) -> None:
        node = terms.read(text)
        if terms.key(node) not in self._seen and self.scope.moves(text):
            self._seen.add(terms.key(node))
            self.hints.append(
                Hint("clause", self.scope.loop, f"invariant {text}", rank + len(self.hints) / 1e4)
            )

    def _true(self, rank: int, texts: Iterable[str]) -> Iterator[tuple[int, str]]:
        scope = self.scope
        for text in dict.fromkeys(texts):
            if terms.key(terms.read(text)) in self._seen or not (
                scope.can_name(text) and scope.moves(text)
            ):
                continue
            if scope.machine.always(text, scope.states):
                yield rank, text
            elif rank != BOUND:
                self._false.append(text)

    def _unconditional(self) -> Iterator[tuple[int, str]]:
        scope = self.scope
        yield from self._true(BOUND, arithmetic.bounds(scope, scope.states))
        yield from self._true(FRAME, frames.frames(scope))
        yield from self._true(EQUATION, arithmetic.equations(scope, scope.states))
        for goal in self._goals:
            for rank, text in self._true(GOAL, variations(scope, goal)):
                yield BOUND if _is_bound(text) else rank, text
        yield from self._true(EQUATION, accumulators.equations(scope, self._goals))
        ranges = Ranges(scope, scope.states)
        yield from ((RANGE, text) for claim in self._claims() for text in ranges.statements(claim))
        yield from self._true(RANGE, frames.contents(scope))
        yield from self._true(RANGE, elements.observations(scope))
        yield from self._true(RANGE, arithmetic.remainders(scope))

    def _claims(self) -> list[elements.Claim]:
        scope = self.scope
        found = dict.fromkeys(
            [
                *elements.from_goals(scope, self._goals),
                *elements.from_code(scope),
                *elements.orderings(scope),
            ]
        )
        return [
            claim
            for count, most in _MOST_CLAIMS.items()
            for claim in [each for each in found if len(each.indices) == count][:most]
        ]

    def _conditional(self) -> Iterator[tuple[int, str]]:
        scope = self.scope
        cases = list(self._cases())
        starts = [
            f"{name} == {terms.wrap(text, terms.SUM)}" for name, text in scope.initial.items()
        ]
        flags = [text for name in scope.of_sort("bool") for text in (name, f"!{name}")]
        negations = [
            terms.negation(text)
            for text in self._false
            if terms.read(text).kind in ("quantifier", "call")
        ]
        yield from self._true(GOAL, negations)
        for condition, states in cases:
            plain = [
                *arithmetic.bounds(scope, states),
                *starts,
                *flags,
                *arithmetic.equations(scope, states),
                *self._false,
            ]
            for text in plain:
                is_new = terms.key(terms.read(text)) not in self._seen and text != condition
                if is_new and scope.machine.always(text, states):
                    yield CONDITIONAL, terms.implies(condition, text)
        for condition, states in cases:
            ranges = Ranges(scope, states)
            for text in (text for claim in self._claims() for text in ranges.statements(claim)):
                if terms.key(terms.read(text)) not in self._seen:
                    yield CONDITIONAL, terms.implies(condition, text)

    def _cases(self) -> Iterator[tuple[str, Sequence[State]]]:
        scope = self.scope
        conditions = scope.of_sort("bool")
        entered = terms.tidy(terms.substitute(terms.read(scope.guard), scope.initial))
        conditions += [entered] * (not scope.moves(entered))
        for name, start in scope.initial.items():
            if scope.sort(name) in ("int", "object") or scope.sort(name).startswith("seq"):
                conditions.append(f"{name} == {terms.wrap(start, terms.SUM)}")
        conditions += [each.text for each in terms.conjuncts(terms.read(scope.guard))]
        conditions += [
            node["left"].text
            for node in map(terms.read, self._goals)
            if terms.is_binary(node, "==>")
        ]
        both = [text for each in conditions for text in (each, terms.negation(each))]
        for condition in scope.distinct(both)[: 2 * _MOST_CONDITIONS]:
            states = [each for each in scope.states if scope.machine.value(condition, each) is True]
            if _FEWEST_STATES <= len(states) < len(scope.states):
                yield condition, states

    def _untested(self) -> None:
        """The loop could not be run, so Dafny has to sort through the goals as they stand."""
        scope = self.scope
        for left, operator, right in (
            r for each in terms.conjuncts(terms.read(scope.guard)) for r in terms.relations(each)
        ):
            if operator in ("<", ">", "!="):
                low, high = (right, left) if operator == ">" else (left, right)
                for text in (f"{low.text} <= {high.text}", f"0 <= {low.text}"):
                    self.hints.append(Hint("clause", scope.loop, f"invariant {text}", BOUND))
        for text in filter(scope.can_name, goals(scope)):
            self.hints.append(
                Hint("clause", scope.loop, f"invariant {text}", GOAL + len(self.hints) / 1e4)
            )


def _is_bound(text: str) -> bool:
    node = terms.read(text)
    return terms.is_binary(node, "<", "<=", ">", ">=") and all(
        p.kind in ("name", "int", "size", "member") or p is node for p in node.walk()
    )
