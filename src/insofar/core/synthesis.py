"""What `synthesize` reports, beyond a verdict."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from insofar.core.results import FileResult


@dataclass(frozen=True)
class Weakness:
    """What Dafny showed to be lacking in the specification of `method`, which starts at `line`."""

    method: str
    line: int
    kind: Literal["contradictory", "constant", "identity", "open-case"]
    message: str


@dataclass(frozen=True)
class Check:
    """`passed` is None if it was not measured. `summary` is one line, and says why not."""

    passed: bool | None
    summary: str
    failures: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SynthesisResult(FileResult):
    """`dafny` is set exactly when Dafny verified it, and `python` if that also compiled.

    `origin` is "trivial" if some body does no more than show one of the `weaknesses`.
    `largest_size` is that of the largest input on which every method was timed.
    """

    dafny: str | None = None
    python: str | None = None
    python_file: str | None = None
    emitter: str | None = None
    origin: Literal["derived", "model", "trivial"] | None = None
    weaknesses: tuple[Weakness, ...] = ()
    tests: Check = Check(None, "nothing to run")
    speed: Check = Check(None, "nothing to run")
    largest_size: int | None = None
    model_calls: int = 0

    @property
    def verified(self) -> bool:
        return self.dafny is not None
