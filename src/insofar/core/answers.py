"""Reads, from one Dafny run on a batch, an answer for each of its methods."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from insofar.core.dafny.runner import INPUT_NAME, Run
from insofar.core.printer import Place

_OUT_OF_RESOURCES = ("TimedOut", "OutOfResource", "OutOfMemory")
_LONGEST_COMPLAINT = 300


@dataclass(frozen=True)
class Answer:
    """Only "accepted" is a proof. "correct" passed, but in a run that was not accepted.

    `failed` indexes the method's lines.
    """

    status: Literal["accepted", "correct", "failed", "timeout", "error"]
    failed: frozenset[int] = frozenset()
    detail: str = ""


_SLOW = Answer("timeout", detail="the solver ran out of time")


def read_answers(run: Run, places: Sequence[Place]) -> list[Answer | None]:
    """None stands for a method that the run does not account for."""
    if run.accepts(place.symbol for place in places):
        return [Answer("accepted")] * len(places)
    answers = _read_outcomes(run, places)
    if answers is not None and any(answer.status != "correct" for answer in answers):
        return list(answers)
    return _find_culprits(run, places)


def complaint(run: Run) -> str:
    said = [each.message for each in sorted(run.diagnostics, key=lambda each: not each.is_error)]
    text = said[0] if said else run.other_output or f"exit status {run.exit_code}"
    return text.partition("\n")[0][:_LONGEST_COMPLAINT]


def _read_outcomes(run: Run, places: Sequence[Place]) -> list[Answer] | None:
    if run.exceeded or run.trailer is None or run.symbols is None:
        return None
    starts = [place.line for place in places]
    failed: list[set[int]] = [set() for _ in places]
    for diagnostic in run.diagnostics:
        index = bisect.bisect(starts, diagnostic.line) - 1
        if diagnostic.is_error and diagnostic.file == INPUT_NAME and index >= 0:
            failed[index].add(diagnostic.line - starts[index])
    explained = {place.symbol for place, lines in zip(places, failed, strict=True) if lines}
    answers = []
    for place, lines in zip(places, failed, strict=True):
        outcome = run.symbols[place.symbol].outcome if place.symbol in run.symbols else None
        if outcome == "Correct":
            answers.append(Answer("correct"))
        elif outcome == "Errors" and place.symbol in explained:
            answers.append(Answer("failed", frozenset(lines)) if lines else Answer("correct"))
        elif outcome in _OUT_OF_RESOURCES:
            answers.append(_SLOW)
        else:
            return None
    return answers


def _find_culprits(run: Run, places: Sequence[Place]) -> list[Answer | None]:
    """Dafny stopped early: at text that it refuses, or at its time limit, which can crash it."""
    starts = [place.line for place in places]
    answers: list[Answer | None] = [None] * len(places)
    for diagnostic in run.diagnostics:
        if not diagnostic.is_error or diagnostic.file != INPUT_NAME:
            continue
        if diagnostic.source != "Verifier":
            if (index := bisect.bisect(starts, diagnostic.line) - 1) >= 0:
                answers[index] = Answer("error", detail=diagnostic.message[:_LONGEST_COMPLAINT])
        elif "timed out" in diagnostic.message:
            for index, place in enumerate(places):
                if place.symbol_line == diagnostic.line:
                    answers[index] = _SLOW
    return answers
