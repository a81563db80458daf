"""What the core asks of a domain."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from insofar.core.ir import Obligation, Program, Span


class InputError(Exception):
    """A file cannot be read or parsed, or is past a stated limit."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message)
        self.span = span


@dataclass(frozen=True)
class Rule:
    name: str
    cwe: int | None
    summary: str
    explanation: str
    help: str
    unsafe_example: str = ""
    safe_example: str = ""


@dataclass(frozen=True)
class Source:
    """A file as it was read: `digest` is the SHA-256 of its bytes, and `text` has LF line ends."""

    path: str
    digest: str
    text: str


@dataclass(frozen=True)
class Semantics:
    """A folder of trusted files. `dafny` declares `module`, which every proof imports."""

    name: str
    folder: Path
    dafny: Path
    module: str


@dataclass(frozen=True)
class Translation:
    """`sources` starts with the checked file; the rest are the files that it draws on."""

    program: Program
    assumptions: tuple[str, ...]
    sources: tuple[Source, ...]


@dataclass(frozen=True)
class Witness:
    """A concrete way to break an obligation.

    `message` is the headline, `summary` the input and its effect in one line, `details` the same
    as JSON data, and `origin` the place where the input enters.
    """

    message: str
    summary: str
    details: Mapping[str, object] = field(default_factory=dict)
    origin: Span | None = None
    # The rule that it breaks, which an `unsupported` obligation does not tell.
    rule: str = ""


class Domain(Protocol):
    """Found through the `insofar.domains` entry points. Deadlines are `time.monotonic` values."""

    @property
    def name(self) -> str: ...

    @property
    def rules(self) -> Mapping[str, Rule]: ...

    @property
    def semantics(self) -> Semantics: ...

    def handles(self, path: Path) -> bool: ...

    def translate(self, path: Path, together: Sequence[Path], deadline: float) -> Translation:
        """The same files always give the same program. Raises InputError or TimeoutError."""

    def find_witnesses(
        self, sources: Sequence[Source], failed: Sequence[Obligation], deadline: float
    ) -> Mapping[Obligation, Witness]:
        """Confirmed witnesses for as many of the obligations as it can find in time."""
