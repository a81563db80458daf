"""Tries hints on one member at a time, and tells which of them Dafny objects to."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from insofar.core.syntax import Node, parse
from insofar.search.declarations import Declarations
from insofar.search.proofs.hints import Hint, Layout, name_offset
from insofar.search.proofs.server import Problem, Server

CALLABLES = ("method", "lemma", "function", "predicate", "constructor")
# Z3's resource count keeps the search repeatable. Seconds stop what it fails to count.
_RESOURCES_A_SECOND = 1_000_000
_GRACE_SECONDS = 6


@dataclass(frozen=True)
class Trial:
    """`open` holds the task's own failures, at offsets in the task.

    `hopeless` hints are those of `refused` that no further hint can mend.
    """

    verified: bool = False
    refused: frozenset[Hint] = frozenset()
    hopeless: frozenset[Hint] = frozenset()
    open: tuple[Problem, ...] = ()
    gave_up: bool = False


class Workbench:
    """Raises `TimeoutError` once the deadline has passed."""

    def __init__(self, server: Server, text: str, deadline: float) -> None:
        self.declarations = Declarations(parse(text))
        self.layout = Layout(text)
        self.deadline = deadline
        self.kept: dict[Node, Sequence[Hint]] = {}
        self._server = server
        self._trials: dict[object, Trial] = {}

    @property
    def text(self) -> str:
        return self.layout.write(hint for hints in self.kept.values() for hint in hints).text

    def survey(self, effort: int) -> dict[Node, Trial] | None:
        """The members that fail as things stand, or None if Dafny cannot resolve the text."""
        members = [each for each in self.declarations.members() if each.kind in CALLABLES]
        limits = [_limit(each, effort) for each in members]
        written = self.layout.write([*limits, *(h for hints in self.kept.values() for h in hints)])
        answer = self._server.ask(written.text, None, self.deadline)
        if answer is None:
            raise TimeoutError
        if not answer.resolved:
            return None
        problems = [_in_task(each, written.backward) for each in answer.problems]
        failing = {}
        for offset in sorted(map(written.backward, answer.failed)):
            *_, member = (m for m in self.declarations.members() if m.start <= offset < m.end)
            own = [each for each in problems if member.start <= each.offset < member.end]
            gave_up = not own or any(each.gave_up for each in own)
            failing[member] = Trial(open=tuple(p for p in own if not p.gave_up), gave_up=gave_up)
        return failing

    def attempt(
        self, member: Node, hints: Collection[Hint], effort: int = 3, seed: int = 0
    ) -> Trial:
        """`effort` is about the seconds that the solver may take."""
        question = (member, frozenset(hints), effort, seed)
        if question not in self._trials:
            self._trials[question] = self._attempt(member, hints, effort, seed)
        return self._trials[question]

    def _attempt(self, member: Node, hints: Collection[Hint], effort: int, seed: int) -> Trial:
        others = [hint for each, kept in self.kept.items() if each is not member for hint in kept]
        written = self.layout.write([*others, _limit(member, effort, seed), *hints])
        if (now := time.monotonic()) > self.deadline:
            raise TimeoutError
        name = written.forward(name_offset(member))
        deadline = min(self.deadline, now + 3 * effort + _GRACE_SECONDS)
        answer = self._server.ask(written.text, [name], deadline)
        if answer is None:
            return Trial(gave_up=True)
        refused, hopeless, own = set(), set(), []
        for problem in answer.problems:
            places = (problem.offset, *problem.related)
            hint = next((each for each in map(written.hint_at, places) if each in hints), None)
            if hint and hint.spot != "attribute":
                refused.add(hint)
                if not answer.resolved:
                    hopeless.add(hint)
            elif not problem.gave_up:
                own.append(_in_task(problem, written.backward))
        if not answer.resolved and not refused:
            refused = hopeless = set(hints)
        gave_up = any(each.gave_up for each in answer.problems)
        gave_up |= bool(answer.failed) and not answer.problems
        verified = name in answer.verified and not answer.problems
        return Trial(verified, frozenset(refused), frozenset(hopeless), tuple(own), gave_up)


def _limit(member: Node, effort: int, seed: int = 0) -> Hint:
    text = f"{{:resource_limit {effort * _RESOURCES_A_SECOND}}} {{:timeLimit {effort + 1}}}"
    return Hint("attribute", member, text + f" {{:random_seed {seed}}}" * bool(seed), -1)


def _in_task(problem: Problem, backward: Callable[[int], int]) -> Problem:
    return replace(
        problem, offset=backward(problem.offset), related=tuple(map(backward, problem.related))
    )
