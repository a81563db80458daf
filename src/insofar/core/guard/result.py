"""What `insofar.guard` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from insofar.core.guard.findings import Finding


@dataclass(frozen=True, kw_only=True)
class GuardResult:
    """`reason` is one line on why the verdict is not `accepted`.

    `refusals` are on the candidate's lines: what may not be added, or what Dafny did not prove.
    `trust` is on the task's lines: what it takes without proof, and so what `accepted` rests on.
    """

    task: str
    candidate: str
    verdict: Literal["accepted", "refused", "error"]
    reason: str = ""
    refusals: tuple[Finding, ...] = ()
    trust: tuple[Finding, ...] = ()
    automatic_induction: bool = False
    # The lines that a report quotes, by path and line, as they were when they were judged.
    _excerpts: Mapping[tuple[str, int], str] = field(
        default_factory=dict, repr=False, compare=False
    )

    @property
    def accepted(self) -> bool:
        return self.verdict == "accepted"

    @property
    def exit_code(self) -> int:
        return {"accepted": 0, "refused": 1, "error": 2}[self.verdict]
