"""Guesses a loop's invariants, and keeps those that are true of every sampled state."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence

from insofar.core.syntax import DafnySyntaxError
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
_MOST_GOAL_SHAPED = 6
# An invariant can lean on those before it to be well formed.
BOUND, FRAME, GOAL, EQUATION, RANGE, CONDITIONAL = range(6)


def claim_of(invariant: Hint) -> str:
    return invariant.text.removeprefix("invariant ")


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
        self._is_wide = False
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
        if self.scope.states and not self._is_wide:
            self._is_wide = True
            self._within(seconds, self._conditional())

    def essential(self, dropped: Collection[Hint]) -> list[Hint]:
        """Enough of the guesses to rule out every near miss that all of them do."""
        return self._enough([hint for hint in self.hints if hint not in dropped])

    def _enough(self, standing: list[Hint]) -> list[Hint]:
        if not self._misses:
            return standing[:_MOST_UNTESTED]
        alive, chosen = list(range(len(self._misses))), []
        for hint in standing:
            left = [miss for miss in alive if not self._rules_out(hint, miss)]
            if len(left) < len(alive) or (hint.rank < FRAME + 1 and self._is_basic(hint)):
                alive = left
                chosen.append(hint)
        return chosen

    def basic(self, dropped: Collection[Hint]) -> list[Hint]:
        """Plain bounds, frames, and postconditions that hold all along: cheap, and often needed."""
        plain = [
            hint
            for hint in self.hints
            if (
                _is_linear(claim_of(hint), self.scope)
                if hint.rank < FRAME
                else self._is_basic(hint)
            )
            and hint.rank < GOAL
        ]
        promised = {
            terms.key(terms.read(terms.avoiding(part.text, self.scope.changed)))
            for e in self.scope.member.clauses("ensures")
            for part in terms.conjuncts(e)
        }
        kept = [h for h in self.hints if terms.key(terms.read(claim_of(h))) in promised]
        chosen = self._enough([hint for hint in plain if hint not in dropped])
        return [*chosen, *(hint for hint in kept if hint not in dropped and hint not in chosen)]

    def goal_shaped(self, dropped: Collection[Hint]) -> list[Hint]:
        """What a goal or a recursive function says may follow from the rest, but not for Dafny."""
        declarations, member = self.scope.declarations, self.scope.member
        found: dict[str, Hint] = {}
        for hint in (h for h in self.hints if GOAL <= h.rank < RANGE and h not in dropped):
            claim = terms.read(claim_of(hint))
            callees = [callee for _, callee in declarations.calls_in(claim, member)]
            callees += [each for callee in callees for each in declarations.reached_from(callee)]
            is_rich = callees or any(each.kind == "quantifier" for each in claim.walk())
            if any(map(declarations.is_recursive, callees)) or (is_rich and hint.rank < EQUATION):
                # Of those that differ only by one in a bound, the first will do.
                found.setdefault(re.sub(r" [-+] 1\b", "", claim.text), hint)
        return list(found.values())[:_MOST_GOAL_SHAPED]

    def is_awkward(self, hint: Hint) -> bool:
        """Such a bound is often true by accident, and of little use to the solver."""
        return hint.rank < FRAME and not _is_linear(claim_of(hint), self.scope)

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
            claim = claim_of(hint)
            known[miss] = self.scope.machine.value(claim, self._misses[miss]) is not True
        return known[miss]

    def _is_basic(self, hint: Hint) -> bool:
        """Near misses do not show the need for these."""
        claim = terms.read(claim_of(hint))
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
        with contextlib.suppress(TimeoutError, DafnySyntaxError):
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
                yield from [] if self._is_vacuous(text) else [(rank, text)]
            elif rank != BOUND:
                self._false.append(text)

    def _is_vacuous(self, text: str) -> bool:
        node = terms.read(text)
        return terms.is_binary(node, "==>") and self.scope.machine.always(
            terms.negation(node["left"].text), self.scope.states
        )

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
        yield from self._true(RANGE, frames.orderings(scope))
        yield from self._true(RANGE, arithmetic.alternatives(scope))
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
                *(each for each in arithmetic.equations(scope, states) if each.count("*") < 2),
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


def _is_linear(text: str, scope: Scope) -> bool:
    return not any(
        terms.is_binary(part, "*", "/", "%")
        or (part.kind == "size" and not scope.sort(part["operand"].text).startswith("seq"))
        for part in terms.read(text).walk()
    )


def _is_bound(text: str) -> bool:
    node = terms.read(text)
    return terms.is_binary(node, "<", "<=", ">", ">=") and all(
        p.kind in ("name", "int", "size", "member") or p is node for p in node.walk()
    )
