"""Gets a verified text: by derivation, then by proof search, then from a model."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from insofar.core.dafny.toolchain import Toolchain
from insofar.core.guard import Judgement, judge
from insofar.engine.models import ModelOptions, run_loop
from insofar.engine.progress import Progress
from insofar.engine.synthesis.evidence import Evidence, gather
from insofar.search.bodies import Derivation, Specification, derive
from insofar.search.proofs import complete

# Of the time that is left: each step must leave some for those after it.
_DERIVING, _JUDGING, _COMPLETING = 0.7, 0.7, 0.6
_LEAST_SECONDS = 0.05


@dataclass(frozen=True)
class Verified:
    """Made only from a judgement that accepted `text`."""

    text: str
    origin: Literal["derived", "model", "trivial"]
    judgement: Judgement
    evidence: Evidence

    @property
    def merit(self) -> tuple[bool, ...]:
        found = self.evidence
        return (
            found.compiled is not None,
            found.tests.passed is not False,
            self.origin != "trivial",
            found.speed.passed is not False,
        )


@dataclass
class Author:
    """`refused` is the last text that the guard did not accept, and `reason` says why."""

    toolchain: Toolchain
    specification: Specification
    tests: Sequence[Mapping[str, Any]]
    timeout: float
    bar: Progress
    cancel: threading.Event | None = None
    best: Verified | None = None
    refused: tuple[str, Judgement] | None = None
    reason: str = ""
    model_calls: int = 0
    _deadline: float = field(default=0, init=False)

    def derive(self) -> Derivation:
        self._deadline = time.monotonic() + self.timeout
        self.bar.activity = "deriving bodies"
        task = self.specification.text
        found = derive(self.toolchain, task, seconds=self._left(_DERIVING), cancel=self.cancel)
        if found.unwritten:
            self.reason = "; ".join(f"{name}: {why}" for name, why in found.unwritten.items())
            return found
        origin: Literal["derived", "trivial"] = "trivial" if found.trivial else "derived"
        if found.unproved or not self._offer(found.text, origin):
            self.bar.activity = "searching for a proof"
            self._offer(self._completed(found.text, self._left(_COMPLETING)), origin)
        return found

    def ask(self, model: ModelOptions, description: str, derived: str) -> None:
        """Unless what was derived leaves nothing to mend."""
        if self.best and self.best.origin != "trivial" and not self.best.evidence.complaint:
            return
        task = self.specification.text
        seen: dict[str, Evidence] = {self.best.text: self.best.evidence} if self.best else {}
        is_trivial = self.best is not None and self.best.origin == "trivial"
        start = self.best.text if self.best else derived
        proposed: list[str] = []

        def further_check(text: str) -> str | None:
            if text not in seen:
                seen[text] = self._gather(text, self.timeout)
                proposed.append(text)
            return seen[text].complaint

        self.bar.activity = "asking the model"
        solution = run_loop(
            model,
            self.toolchain,
            task,
            goal="code",
            timeout=self.timeout,
            complete=lambda text: self._completed(text, self.timeout * _COMPLETING),
            description=description,
            start=None if is_trivial or start == task else start,
            further_check=further_check,
            progress=self.bar.say,
            cancel=self.cancel,
        )
        self.model_calls = solution.usage.calls
        judgement = solution.judgement
        if judgement and judgement.accepted and solution.text in proposed:
            self._keep(Verified(solution.text, "model", judgement, seen[solution.text]))
        elif judgement and not judgement.accepted:
            self.refused = solution.text, judgement
        if not solution.solved:
            self.reason = solution.reason

    def _offer(self, text: str, origin: Literal["derived", "trivial"]) -> bool:
        if self.refused and self.refused[0] == text:
            return False
        self.bar.activity = "verifying"
        task, seconds = self.specification.text, self._left(_JUDGING)
        found = judge(
            self.toolchain, task, text, proof_only=False, timeout=seconds, cancel=self.cancel
        )
        if found.accepted:
            self.bar.activity = "compiling and running"
            self._keep(Verified(text, origin, found, self._gather(text, self._left(1))))
        else:
            self.refused, self.reason = (text, found), "no body that the rules derive was proved"
        return found.accepted

    def _keep(self, found: Verified) -> None:
        if self.best is None or found.merit > self.best.merit:
            self.best = found

    def _completed(self, text: str, seconds: float) -> str:
        return complete(self.toolchain, text, seconds=seconds, cancel=self.cancel).text

    def _gather(self, text: str, seconds: float) -> Evidence:
        return gather(
            self.toolchain,
            self.specification,
            text,
            self.tests,
            seconds=seconds,
            cancel=self.cancel,
        )

    def _left(self, share: float) -> float:
        return max((self._deadline - time.monotonic()) * share, _LEAST_SECONDS)
