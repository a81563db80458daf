"""Takes one proposal through the guard, the symbolic search and the caller's own check."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from insofar.agents.feedback import LONGEST_FEEDBACK, describe, may_have_counterexample
from insofar.agents.templates import shorten
from insofar.core.dafny.process import CancelledError
from insofar.core.dafny.runner import Run

if TYPE_CHECKING:
    from insofar.core.guard import Judgement


@dataclass(frozen=True)
class Trial:
    """`complaint` is the further check's, and `objection` the reviewer's."""

    text: str
    judgement: Judgement
    complaint: str | None = None
    objection: str | None = None

    @property
    def passed(self) -> bool:
        return self.judgement.accepted and self.complaint is None and self.objection is None

    @property
    def usable(self) -> bool:
        """Whether it may be handed to the user as the best so far."""
        return not self.judgement.review.refusals and self.objection is None

    @property
    def distance(self) -> tuple[int, int]:
        """From a solution: less is nearer."""
        run = self.judgement.run
        if not self.usable or run is None:
            return 4, len(self.judgement.review.refusals)
        if self.judgement.accepted:
            return 0, int(not self.passed)
        errors = [each for each in run.diagnostics if each.is_error]
        if any(each.source != "Verifier" for each in errors):
            return 3, len(errors)
        return (2 if run.exceeded or not errors else 1), len(errors)

    @property
    def reason(self) -> str:
        if self.objection is not None:
            return f"the reviewer refused it: {self.objection}"
        return (self.complaint or "").strip().partition("\n")[0] or self.judgement.reason


class Examiner:
    """A text is examined once, however often it is proposed."""

    def __init__(
        self,
        judge: Callable[[str], Judgement],
        complete: Callable[[str], str],
        further_check: Callable[[str], str | None] | None,
        counterexamples: Callable[[str], Run] | None,
        halt: threading.Event,
    ) -> None:
        self._judge = judge
        self._complete = complete
        self._further_check = further_check
        self._counterexamples = counterexamples
        self._halt = halt
        self._trials: dict[tuple[str, bool], Future[Trial]] = {}
        self._feedback: dict[str, str] = {}

    def examine(self, text: str, *, search: bool = True) -> Trial:
        mine: Future[Trial] = Future()
        shared = self._trials.setdefault((text, search), mine)
        if shared is mine:
            try:
                mine.set_result(self._examine(text, search))
            except BaseException as error:
                mine.set_exception(error)
        return shared.result()

    def feedback(self, trial: Trial) -> str:
        if trial.objection is not None:
            return f"Dafny verified the attempt, but a reviewer refused it: {trial.objection}"
        if trial.complaint is not None:
            complaint = shorten(trial.complaint, LONGEST_FEEDBACK)
            return f"Dafny verified the attempt, but it is not good enough yet:\n{complaint}"
        if trial.text not in self._feedback:
            models = None
            if self._counterexamples and may_have_counterexample(trial.text, trial.judgement):
                models = self._counterexamples(trial.text)
            self._feedback[trial.text] = describe(trial.text, trial.judgement, models)
        return self._feedback[trial.text]

    def _examine(self, text: str, search: bool) -> Trial:
        trial = Trial(text, self._judge(text))
        if search and trial.usable and not trial.judgement.accepted:
            self._go_on()
            if (completed := self._complete(text)) != text:
                self._go_on()
                other = Trial(completed, self._judge(completed))
                trial = min(trial, other, key=lambda each: each.distance)
        if trial.judgement.accepted and self._further_check:
            self._go_on()
            return replace(trial, complaint=self._further_check(trial.text))
        return trial

    def _go_on(self) -> None:
        if self._halt.is_set():
            raise CancelledError
