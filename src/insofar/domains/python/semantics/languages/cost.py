"""How the time of Python's backtracking matcher grows with the length of the text."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .terms import Pattern


@dataclass(frozen=True)
class Attack:
    prefix: str
    pump: str
    suffix: str

    def text(self, pumps: int) -> str:
        return self.prefix + self.pump * pumps + self.suffix


@dataclass(frozen=True)
class Cost:
    """`degree` bounds the time by length ** degree; None is exponential or not analysable."""

    degree: int | None
    attacks: tuple[Attack, ...] = ()


@dataclass(frozen=True)
class Growth:
    """`text_for(pumps)` took at least `steps` steps, and half as many pumps `steps_at_half`."""

    pumps: int
    steps: int
    steps_at_half: int
    exponential: bool


def worst_case(pattern: Pattern, *, repeated: bool = False) -> Cost:
    return Cost(None)


def confirm(pattern: Pattern, repeated: bool, text_for: Callable[[int], str]) -> Growth | None:
    """Evidence that the steps grow faster than the text, where `text_for` is like `Attack.text`."""
    return None
