"""Puts the methods of many programs to Dafny in batches, and keeps each one's answer."""

from __future__ import annotations

import bisect
import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from insofar.core.dafny.process import worker_threads
from insofar.core.dafny.runner import INPUT_NAME, Run, verify
from insofar.core.dafny.toolchain import Toolchain, ToolchainError
from insofar.core.domain import Semantics
from insofar.core.printer import Line, Method, print_batch
from insofar.core.validator import validate_name

_SEMANTICS_FILE = "semantics.dfy"
# More processes, or longer batches, would take the whole past 2 GB.
_MOST_PROCESSES = 4
_LONGEST_BATCH = 12_000
# Below this many lines, starting another Dafny costs more than it saves.
_SHORTEST_BATCH = 1_500
_SHARED_SOLVER_SECONDS = 5.0
_SECONDS_PER_LINE = 0.005
_RETRY_PARTS = 8
_SELF_TEST_SECONDS = 120
_OUT_OF_RESOURCES = ("TimedOut", "OutOfResource", "OutOfMemory")


@dataclass(frozen=True)
class Answer:
    """Only "accepted" is a proof. "correct" passed, but in a run that was not accepted.

    `failed` indexes the method's lines.
    """

    status: Literal["accepted", "correct", "failed", "timeout", "error"]
    failed: frozenset[int] = frozenset()
    detail: str = ""


class Budget:
    """The seconds that one program has left."""

    def __init__(self, seconds: float) -> None:
        self.left = seconds
        self._charged_until = 0.0

    def charge_since(self, start: float) -> None:
        """Time that it spends in two runs at once counts once."""
        now = time.monotonic()
        self.left -= now - max(start, self._charged_until)
        self._charged_until = now


class Question(NamedTuple):
    method: Method
    budget: Budget


_Batch: TypeAlias = list[Question]


class Verifier:
    def __init__(self, toolchain: Toolchain, semantics: Semantics, jobs: int) -> None:
        validate_name(semantics.module)
        self.toolchain = toolchain
        self.module = semantics.module
        self.processes = max(1, min(jobs, _MOST_PROCESSES))
        self._cores = max(1, min(jobs // self.processes, 4))
        self._semantics = semantics.dafny.read_text(encoding="utf-8")
        self._answers: dict[str, Answer] = {}
        self._cancel = threading.Event()
        self._self_tested = False

    def answer(self, method: Method) -> Answer | None:
        return self._answers.get(method.code)

    def ask(self, groups: Iterable[Sequence[Question]], after_run: Callable[[], None]) -> None:
        """No run mixes two groups. A question stays open only if its budget runs out."""
        batches = [batch for group in groups for batch in self._batches(group)]
        with worker_threads(self.processes, self._cancel) as pool:
            running: dict[Future[Run | None], _Batch] = {}
            while batches or running:
                running.update((pool.submit(self._run_in_budget, each), each) for each in batches)
                batches = []
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    batch = running.pop(future)
                    if (run := future.result()) is not None:
                        batches += self._record(batch, run)
                after_run()

    def _batches(self, group: Sequence[Question]) -> list[_Batch]:
        richest_last = sorted(group, key=lambda question: question.budget.left)
        payers = {question.method.code: question for question in richest_last}
        distinct = [payers[code] for code in dict.fromkeys(each.method.code for each in group)]
        total = _length(distinct)
        count = max(
            math.ceil(total / _LONGEST_BATCH), min(self.processes, total // _SHORTEST_BATCH)
        )
        batches: list[_Batch] = [[] for _ in range(count)]
        placed = 0
        for question in distinct:
            batches[placed * count // total].append(question)
            placed += len(question.method.lines)
        return [batch for batch in batches if batch]

    def _run_in_budget(self, batch: _Batch) -> Run | None:
        left = [budget.left for budget in _by_budget(batch)]
        if max(left) <= 0:
            return None
        if len(left) == 1:
            # A slow method must leave time to prove the program's other ones.
            timeout, solver_timeout = left[0], left[0] / 3
        else:
            timeout = max(left) + _length(batch) * _SECONDS_PER_LINE
            solver_timeout = min(_SHARED_SOLVER_SECONDS, max(left) / 4)
        return self._run([question.method for question in batch], timeout, solver_timeout)

    def _run(self, methods: Sequence[Method], timeout: float, solver_timeout: float) -> Run:
        return verify(
            self.toolchain,
            print_batch(_SEMANTICS_FILE, self.module, methods)[0],
            timeout=timeout,
            solver_timeout=solver_timeout,
            cores=self._cores,
            options=["--relax-definite-assignment"],
            beside={_SEMANTICS_FILE: self._semantics},
            cancel=self._cancel,
        )

    def _record(self, batch: _Batch, run: Run) -> list[_Batch]:
        """Keeps what the run settled, and returns the batches to try again."""
        shares = _by_budget(batch)
        if len(shares) == 1:
            batch[0].budget.charge_since(time.monotonic() - run.seconds)
        _, starts = print_batch(_SEMANTICS_FILE, self.module, (each.method for each in batch))
        answers = _read_answers(run, starts)
        if answers is None:
            return self._isolate(batch, run)
        slow = []
        for question, answer, name in zip(batch, answers, starts, strict=True):
            if len(shares) > 1:
                question.budget.left -= (run.symbols or {})[name].seconds
            if answer.status == "timeout" and len(shares) > 1:
                slow.append(question)
            else:
                self._answers[question.method.code] = answer
        return list(_by_budget(slow).values())

    def _isolate(self, batch: _Batch, run: Run) -> list[_Batch]:
        """Narrows a run that gave no answers down to the method that spoils it."""
        if run.exceeded is None:
            self._self_test()
        parts = list(_by_budget(batch).values())
        if len(parts) == 1:
            if run.exceeded == "time":
                return []
            parts = [[question] for question in batch]
        if len(parts) > 1:
            step = math.ceil(len(parts) / _RETRY_PARTS)
            chunks = (parts[start : start + step] for start in range(0, len(parts), step))
            return [[question for part in chunk for question in part] for chunk in chunks]
        if run.exceeded == "memory":
            self._answers[batch[0].method.code] = Answer(
                "timeout", detail="Dafny ran out of memory"
            )
        else:
            self._answers[batch[0].method.code] = Answer("error", detail=_complaint(run))
        return []

    def _self_test(self) -> None:
        """Tells a broken Dafny, Z3 or semantics file from a bad method, before any hunt for one."""
        if self._self_tested:
            return
        trivial = [Method("", (Line("assert 1 < 2;"),))]
        run = self._run(trivial, _SELF_TEST_SECONDS, _SELF_TEST_SECONDS)
        if not run.accepts(print_batch(_SEMANTICS_FILE, self.module, trivial)[1]):
            raise ToolchainError(
                f"Dafny cannot prove a trivial lemma with the {self.module} semantics "
                f"({_complaint(run)}). Run `insofar doctor`."
            )
        self._self_tested = True


def _length(batch: _Batch) -> int:
    return sum(len(question.method.lines) for question in batch)


def _by_budget(batch: _Batch) -> dict[Budget, _Batch]:
    shares: dict[Budget, _Batch] = {}
    for question in batch:
        shares.setdefault(question.budget, []).append(question)
    return shares


def _read_answers(run: Run, starts: dict[str, int]) -> list[Answer] | None:
    """An answer for each symbol, or None if the run does not account for itself."""
    if run.accepts(starts):
        return [Answer("accepted")] * len(starts)
    if run.exceeded or run.symbols is None or not run.symbols.keys() >= starts.keys():
        return None
    first_lines = list(starts.values())
    failed: list[set[int]] = [set() for _ in starts]
    for diagnostic in run.diagnostics:
        index = bisect.bisect(first_lines, diagnostic.line) - 1
        if diagnostic.is_error and diagnostic.file == INPUT_NAME and index >= 0:
            failed[index].add(diagnostic.line - first_lines[index])
    answers = []
    for name, lines in zip(starts, failed, strict=True):
        outcome = run.symbols[name].outcome
        if outcome == "Correct":
            answers.append(Answer("correct"))
        elif outcome == "Errors" and lines:
            answers.append(Answer("failed", frozenset(lines)))
        elif outcome in _OUT_OF_RESOURCES:
            answers.append(Answer("timeout", detail="the solver ran out of time"))
        else:
            return None
    return answers if any(answer.status != "correct" for answer in answers) else None


def _complaint(run: Run) -> str:
    said = [each.message for each in sorted(run.diagnostics, key=lambda each: not each.is_error)]
    return (said[0] if said else run.other_output or f"exit status {run.exit_code}")[:300]
