"""A backtracking matcher that tries things in the order that `re` does, and counts its steps."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from . import syntax
from .terms import Pattern


class _Round(NamedTuple):
    """The end of a round of a repeat. `began` is where the last optional round did."""

    repeat: syntax.Repeat
    done: int
    began: int


class _Close(NamedTuple):
    number: int
    began: int


_Work: TypeAlias = "tuple[syntax.Node | _Round | _Close, _Work] | None"
_Groups: TypeAlias = dict[int, str]
_Attempt: TypeAlias = tuple[_Work, int, _Groups]


class _OutOfStepsError(Exception):
    pass


class Trace(NamedTuple):
    """`spans` are the matches found, or None if the steps reached the budget."""

    steps: int
    spans: list[tuple[int, int]] | None


def trace(pattern: Pattern, repeated: bool, text: str, budget: int) -> Trace:
    root = syntax.parse(pattern.source, pattern.flags).root
    if pattern.mode == "fullmatch":
        root = syntax.Sequence((root, syntax.Anchor("very-end")))
    machine = _Machine(text, budget)
    spans: list[tuple[int, int]] = []
    start, not_at = 0, -1
    try:
        while start <= (len(text) if pattern.mode == "search" else 0):
            found = machine.run(root, start, {}, not_at)
            if found is None:
                start += 1
                continue
            spans.append((start, found[0]))
            if not repeated:
                break
            not_at = start if found[0] == start else -1
            start = found[0]
    except _OutOfStepsError:
        return Trace(budget, None)
    return Trace(machine.steps, spans)


class _Machine:
    def __init__(self, text: str, budget: int) -> None:
        self._text = text
        self._budget = budget
        self.steps = 0

    def run(
        self, root: syntax.Node, start: int, groups: _Groups, not_at: int = -1
    ) -> tuple[int, _Groups] | None:
        """Where the first match from `start` ends, if that is not `not_at`, and its groups."""
        attempts: list[_Attempt] = [((root, None), start, groups)]
        while attempts:
            self.steps += 1
            if self.steps >= self._budget:
                raise _OutOfStepsError
            work, at, groups = attempts.pop()
            if work is not None:
                attempts += reversed(self._options(work[0], work[1], at, groups))
            elif at != not_at:
                return at, groups
        return None

    def _options(
        self, task: syntax.Node | _Round | _Close, then: _Work, at: int, groups: _Groups
    ) -> list[_Attempt]:
        text = self._text
        end: int | None = None
        match task:
            case syntax.Chars():
                end = at + 1 if task.holds(text[at : at + 1]) else None
            case _Round(repeat, done, began):
                if done < repeat.least:
                    return [((repeat.body, (_Round(repeat, done + 1, began), then)), at, groups)]
                leave = (then, at, groups)
                if done == repeat.most or at == began:
                    return [leave]
                again = ((repeat.body, (_Round(repeat, done + 1, at), then)), at, groups)
                return [again, leave] if repeat.greedy else [leave, again]
            case syntax.Repeat():
                return [((_Round(task, 0, -1), then), at, groups)]
            case syntax.Sequence(parts):
                for part in reversed(parts):
                    then = (part, then)
                end = at
            case syntax.Choice(parts):
                return [((part, then), at, groups) for part in parts]
            case syntax.Group(body, number):
                return [((body, (_Close(number, at), then)), at, groups)]
            case _Close(number, began):
                end, groups = at, groups | {number: text[began:at]}
            case syntax.Anchor(kind):
                holds = syntax.anchor_holds(task, text[max(at - 1, 0) : at], text[at : at + 1])
                end = at if holds and (kind != "end" or at + 1 >= len(text)) else None
            case syntax.Look(body, positive, behind):
                start = at - (behind or 0)
                found = self.run(body, start, groups) if start >= 0 else None
                if (found is not None) == positive:
                    end, groups = at, found[1] if found else groups
            case syntax.Atomic(body):
                end, groups = self.run(body, at, groups) or (None, groups)
            case syntax.Backreference(number, ignore_case) if number in groups:
                wanted = groups[number]
                here = text[at : at + len(wanted)]
                if here == wanted or (ignore_case and here.lower() == wanted.lower()):
                    end = at + len(wanted)
            case syntax.Conditional(number, parts):
                return [((parts[number not in groups], then), at, groups)]
        return [] if end is None else [(then, end, groups)]
