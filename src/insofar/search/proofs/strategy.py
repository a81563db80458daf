"""The order in which hints are tried on one member, from the cheap and likely onwards."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

from insofar.core.syntax import Node
from insofar.search.proofs import lemmas, nudges, termination
from insofar.search.proofs.hints import Hint
from insofar.search.proofs.proposals import Proposals
from insofar.search.proofs.server import Problem
from insofar.search.proofs.workbench import Trial, Workbench

_MOST_REFILLS = 3
_SEEDS = (1, 2, 3)
_GREAT_EFFORT = 15
Chooser = Callable[[Collection[Hint]], list[Hint]]


class Strategy:
    """`best` is the set of hints that Dafny accepted with the fewest failures left."""

    def __init__(self, bench: Workbench, member: Node, failing: Mapping[Node, Trial]) -> None:
        self.member = member
        self.best: Sequence[Hint] = ()
        self.trial = failing[member]
        self.seed = 0
        self._bench = bench
        self._proposals = Proposals(bench.declarations, member, failing, bench.deadline)
        self._hopeless: set[Hint] = set()
        self._measures: dict[Node, Hint] = {}
        # Sets of hints of which Dafny refused none, but with which it gave up.
        self._undecided: list[Sequence[Hint]] = [()] if self.trial.gave_up else []

    def stages(self) -> Iterator[bool]:
        """Pauses between stages, so that other members get their turn."""
        proposals, declarations = self._proposals, self._bench.declarations
        self._find_measures()
        if proposals.guesses:
            self._filter(proposals.needed)
        yield True
        problems = self.trial.open or (self._every_postcondition(),)

        def supported(dropped: Collection[Hint], choose: Chooser = proposals.needed) -> list[Hint]:
            invariants = choose(dropped)
            return [*invariants, *proposals.support(invariants, problems)]

        self._filter(supported)
        yield True
        yield from self._insist([(_GREAT_EFFORT // 2, 0)], [h for h in self._undecided if h][:1])
        if proposals.guesses:
            for choose in (proposals.goal_shaped, proposals.essential):
                self._filter(choose)
                yield True
                self._filter(partial(supported, choose=choose))
                yield True
            proposals.widen()
            self._filter(proposals.essential)
            yield True
            self._filter(proposals.generous, refills=0)
            yield True
        self._add(proposals.facts(self.trial.open))
        self._add(list(nudges.fuel(declarations, self.member)))
        yield True
        if self.member.kind == "lemma" and not self.member.clauses("decreases"):
            for measure in lemmas.induction_measures(declarations, self.member):
                self._filter(lambda dropped, first=measure: [first, *supported(dropped)])  # type: ignore[misc]
        if general := proposals.generalisations():
            self._filter(lambda dropped: [*proposals.goal_shaped(dropped), *general])
        yield True
        chances = [*((3, seed) for seed in _SEEDS), (_GREAT_EFFORT, 0)]
        yield from self._insist(chances, self._undecided[:3])

    def _every_postcondition(self) -> Problem:
        return Problem(
            self.member.start, "", tuple(e.start for e in self.member.clauses("ensures"))
        )

    def _add(self, more: Sequence[Hint]) -> None:
        if more:
            so_far = self.best
            self._filter(lambda _: [*so_far, *more])

    def _filter(self, choose: Chooser, refills: int = _MOST_REFILLS) -> None:
        """Drops hints until Dafny accepts the rest, choosing others in their place at first."""
        if self.trial.verified:
            return
        dropped = set(self._hopeless)
        hints = choose(dropped)
        while True:
            hints = [
                *dict.fromkeys(h for h in (*hints, *self._measures.values()) if h not in dropped)
            ]
            trial = self._bench.attempt(self.member, hints)
            self._hopeless |= trial.hopeless
            refused = trial.refused or (self._too_costly(hints) if trial.gave_up else frozenset())
            if not refused:
                break
            dropped |= refused
            refills -= not trial.hopeless
            hints = choose(dropped) if refills >= 0 else hints
        self._record(hints, trial)
        self._find_measures()

    def _too_costly(self, hints: Sequence[Hint]) -> frozenset[Hint]:
        """Dafny gave up without blaming a hint, so it is asked about each obligation apart."""
        self._undecided.append(hints)
        isolate = Hint("attribute", self.member, "{:isolate_assertions}")
        trial = self._bench.attempt(self.member, [*hints, isolate], 1)
        if trial.verified:
            self._record([*hints, isolate], trial)
            return frozenset()
        costly = [
            each
            for each in hints
            if any(word in each.text for word in ("forall", "exists", "*", ":fuel"))
        ]
        costly.sort(key=lambda hint: -hint.rank)
        return trial.refused or frozenset(costly[: (len(costly) + 2) // 3])

    def _insist(
        self, chances: Sequence[tuple[int, int]], undecided: Sequence[Sequence[Hint]]
    ) -> Iterator[bool]:
        """The solver may just have been unlucky, or short of time."""
        for effort, seed in chances:
            for hints in undecided:
                if (
                    not self.trial.verified
                    and (trial := self._bench.attempt(self.member, hints, effort, seed)).verified
                ):
                    self.seed = seed
                    self._record(hints, trial)
            yield True

    def _record(self, hints: Sequence[Hint], trial: Trial) -> None:
        is_first = not any(each.is_invariant for each in self.best) and any(
            each.is_invariant for each in hints
        )
        if not self.trial.verified and (
            _badness(trial) < _badness(self.trial) or (is_first and not trial.gave_up)
        ):
            self.best, self.trial = hints, trial

    def _find_measures(self) -> None:
        for node in dict.fromkeys(
            self._looping(each) for each in self.trial.open if _is_termination(each)
        ):
            if node.clauses("decreases") or (node is not self.member and not self.best):
                continue
            if node is self.member:
                options = termination.recursion_measures(self._proposals.samples)
            else:
                options = termination.loop_measures(self._proposals.guesses[node].scope)
            for measure in options:
                hints = [*(hint for hint in self.best if hint != self._measures.get(node)), measure]
                trial = self._bench.attempt(self.member, hints)
                doubts = [
                    each
                    for each in trial.open
                    if _is_termination(each) and self._looping(each) is node
                ]
                if not (measure in trial.refused or doubts):
                    self._measures[node] = measure
                    if not trial.refused:
                        self.best, self.trial = hints, trial
                    break

    def _looping(self, problem: Problem) -> Node:
        """The loop whose termination is in doubt, or else the member itself."""
        loops = [
            each for each in self._proposals.samples.runs if each.start <= problem.offset < each.end
        ]
        at_head = [
            each
            for each in loops
            if problem.offset < (each.get("body") or each.get("case") or each).start
        ]
        return at_head[-1] if at_head else self.member


def _is_termination(problem: Problem) -> bool:
    return "terminat" in problem.message or "decreases" in problem.message


def _badness(trial: Trial) -> tuple[bool, bool, int]:
    return not trial.verified, trial.gave_up, len(trial.open)
