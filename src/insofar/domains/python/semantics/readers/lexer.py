"""What most readers share: giving up, and the worst reading of marks that mean nothing to them."""

from __future__ import annotations

import string
from abc import ABC, abstractmethod
from typing import Generic, Literal, TypeAlias, TypeVar, cast

from .base import Mark, State, Symbol

S = TypeVar("S", bound=State)

# The reader cannot follow the text. The program may go on, but nothing untrusted may.
Lost: TypeAlias = Literal["lost"]
LOST: Lost = "lost"

DIGITS = frozenset(string.digits)
# Marks for text that untrusted input may have shaped.
UNTRUSTED_MARKS = frozenset({Mark.CHOSEN, Mark.CONFINED, Mark.SAFE_HTML, Mark.LOCAL_URL})
# The program's own text that is read in place of what the host supplies.
STAND_INS = {Mark.HOST_PATH: "/_", Mark.PYTHON: "/_/python"}


def is_word(char: str) -> bool:
    return char.isalnum() or char == "_" or not char.isascii()


def extended(text: str, char: str, limit: int) -> str:
    """Remembered text with one more character, up to a limit, and "é" for a run past ASCII."""
    if char.isascii():
        return (text + char)[:limit]
    return text if text.endswith("é") else (text + "é")[:limit]


class Lexer(ABC, Generic[S]):
    """A `Reader` whose states are `S` and `LOST`."""

    start: S

    @abstractmethod
    def _own(self, state: S, char: str) -> S | Lost | None: ...

    @abstractmethod
    def _untrusted(self, state: S, char: str) -> S | None: ...

    def _is_unfinished(self, state: S) -> bool:
        """Whether untrusted text has begun something that other text could complete."""
        return False

    def _may_end(self, state: S) -> bool:
        return not self._is_unfinished(state)

    def _mark(self, state: S, mark: Mark) -> State | None:
        if mark in STAND_INS:
            after: State | None = state
            for char in STAND_INS[mark]:
                after = None if after is None else self.step(after, char, False)
            return after
        return None if mark in UNTRUSTED_MARKS or self._is_unfinished(state) else LOST

    def step(self, state: State, symbol: Symbol, untrusted: bool) -> State | None:
        if state == LOST:
            return None if untrusted or symbol in UNTRUSTED_MARKS else LOST
        if isinstance(symbol, Mark):
            return self._mark(cast(S, state), symbol)
        return (self._untrusted if untrusted else self._own)(cast(S, state), symbol)

    def accepts(self, state: State) -> bool:
        return state == LOST or self._may_end(cast(S, state))
