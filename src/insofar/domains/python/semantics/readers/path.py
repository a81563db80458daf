"""A POSIX path: untrusted text may name things under the program's folder, but not leave it."""

from __future__ import annotations

import enum
from typing import NamedTuple

from .base import Mark, State
from .lexer import STAND_INS, UNTRUSTED_MARKS, Lexer


class Segment(enum.Enum):
    """What the last segment is so far."""

    START = enum.auto()
    JOINED = enum.auto()
    ROOT = enum.auto()  # the root is no folder to confine anything to
    EMPTY = enum.auto()
    DOT = enum.auto()
    DOTS = enum.auto()
    OWN = enum.auto()
    LENGTHENED = enum.auto()  # the program's name with untrusted text after it: a sibling
    UNTRUSTED = enum.auto()
    UNKNOWN = enum.auto()
    UNKNOWN_DOTS = enum.auto()
    CONFINED = enum.auto()  # may be empty, so that a slash after it is the root


class Path(NamedTuple):
    """Once a path is `tainted`, even the program's own `..` may climb out of the folder."""

    segment: Segment = Segment.START
    tainted: bool = False


_FRESH = (Segment.START, Segment.JOINED, Segment.ROOT, Segment.EMPTY)
_AFTER_A_DOT = dict.fromkeys(_FRESH, Segment.DOT) | {
    Segment.DOT: Segment.DOTS,
    Segment.UNKNOWN: Segment.UNKNOWN_DOTS,
    Segment.UNKNOWN_DOTS: Segment.UNKNOWN_DOTS,
}


class PathReader(Lexer[Path]):
    start = Path()

    def _may_end(self, state: Path) -> bool:
        return not (state.tainted and state.segment in (Segment.DOTS, Segment.UNKNOWN_DOTS))

    def may_name_a_file(self, state: State) -> bool:
        """A path that ends in `..` is a folder, which cannot be read or removed as a file."""
        return isinstance(state, Path) and (state.segment is Segment.DOTS or self._may_end(state))

    def _own(self, state: Path, char: str) -> Path | None:
        segment = state.segment
        if segment is Segment.CONFINED and char != "/":
            return None  # it may be the folder itself, and this would name its sibling
        if char == "/":
            if not self._may_end(state):
                return None
            is_root = segment in (Segment.START, Segment.JOINED, Segment.ROOT, Segment.CONFINED)
            segment = Segment.ROOT if is_root else Segment.EMPTY
        elif char == "." and segment in _AFTER_A_DOT:
            segment = _AFTER_A_DOT[segment]
        elif segment not in (Segment.LENGTHENED, Segment.UNTRUSTED):
            segment = Segment.OWN
        return Path(segment, state.tainted)

    def _untrusted(self, state: Path, char: str) -> Path | None:
        segment = state.segment
        if segment in (Segment.ROOT, Segment.UNKNOWN, Segment.UNKNOWN_DOTS, Segment.CONFINED):
            return None
        if char == "/":
            escapes = segment in (Segment.START, Segment.JOINED, Segment.DOTS, Segment.LENGTHENED)
            return None if escapes else Path(Segment.EMPTY, True)
        if char == "." and segment in _AFTER_A_DOT:
            return Path(_AFTER_A_DOT[segment], True)
        lengthens = segment in (Segment.OWN, Segment.LENGTHENED)
        return Path(Segment.LENGTHENED if lengthens else Segment.UNTRUSTED, True)

    def _mark(self, state: Path, mark: Mark) -> State | None:
        if mark in (Mark.QUOTE_OPEN, Mark.QUOTE_CLOSE):
            return state  # quote characters never make a path absolute or form `..`
        if mark in UNTRUSTED_MARKS:
            if state != self.start or mark not in (Mark.CHOSEN, Mark.CONFINED):
                return None
            return Path(Segment.CONFINED, True) if mark is Mark.CONFINED else Path(Segment.UNKNOWN)
        if not self._may_end(state):
            return None
        if mark is Mark.JOIN:
            return state if state.segment is Segment.ROOT else Path(Segment.JOINED, state.tainted)
        could_climb = state == Path(Segment.DOT, True) and mark not in STAND_INS
        if could_climb or state.segment is Segment.CONFINED:
            return None
        return Path(Segment.UNKNOWN, state.tainted)
