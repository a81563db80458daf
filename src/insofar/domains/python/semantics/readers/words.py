"""One word of a command line, remembered just well enough to tell what it can be taken for."""

from __future__ import annotations

import enum
from typing import NamedTuple

from .lexer import DIGITS, extended

MAX_TEXT = 200


class Shape(enum.Enum):
    """What the start of a word makes it."""

    EMPTY = enum.auto()
    DASH = enum.auto()
    NEGATIVE = enum.auto()
    OPTION = enum.auto()
    DOTS = enum.auto()  # `.` or `./`, which a path join may drop
    NAME = enum.auto()  # no slash or colon yet
    COLON = enum.auto()  # `name:`
    REMOTE = enum.auto()  # `host:path`, `scheme:rest`
    HELPER = enum.auto()  # `ext::command`
    AT = enum.auto()
    PLUS = enum.auto()
    PIPE = enum.auto()
    PLAIN = enum.auto()
    UNKNOWN = enum.auto()


_FIRST = {"-": Shape.DASH, ".": Shape.DOTS, "@": Shape.AT, "+": Shape.PLUS, "|": Shape.PIPE}
DASHED = (Shape.DASH, Shape.NEGATIVE, Shape.OPTION)


def _shape_after(shape: Shape, char: str) -> Shape:
    if shape is Shape.EMPTY and char in _FIRST:
        return _FIRST[char]
    if shape is Shape.DOTS and char in "./":
        return shape
    if shape in (Shape.EMPTY, Shape.DOTS, Shape.NAME):
        return {"/": Shape.PLAIN, ":": Shape.COLON}.get(char, Shape.NAME)
    if shape in (Shape.DASH, Shape.NEGATIVE):
        numeric = char in DIGITS or (char == "." and shape is Shape.NEGATIVE)
        return Shape.NEGATIVE if numeric else Shape.OPTION
    if shape is Shape.COLON:
        return Shape.HELPER if char == ":" else Shape.REMOTE
    return shape


class Word(NamedTuple):
    """`text` is the program's own start of the word, and the whole word if it is `exact`."""

    text: str = ""
    shape: Shape = Shape.EMPTY
    exact: bool = True
    untrusted: bool = False

    def plus(self, char: str, untrusted: bool) -> Word:
        shape = _shape_after(self.shape, char)
        if self.shape is Shape.DOTS and shape is Shape.NAME and "/" in self.text:
            shape = Shape.PLAIN
        if untrusted or not self.exact or len(self.text) == MAX_TEXT:
            return Word(self.text, shape, False, self.untrusted or untrusted)
        return Word(extended(self.text, char, MAX_TEXT), shape)

    def plus_unknown(self, untrusted: bool) -> Word:
        """With any text at all after it."""
        shape = self.shape
        if shape in (Shape.EMPTY, Shape.DASH, Shape.NEGATIVE):
            shape = Shape.UNKNOWN
        elif untrusted and shape in (Shape.DOTS, Shape.NAME, Shape.COLON) and "/" not in self.text:
            shape = Shape.UNKNOWN if shape is Shape.DOTS else Shape.HELPER
        return Word(self.text, shape, False, self.untrusted or untrusted)

    def joined(self) -> Word:
        """After the seam of a path join."""
        if self.shape in (Shape.EMPTY, Shape.DOTS):
            return Word("", Shape.EMPTY, self.exact, self.untrusted)
        return self if self.shape in DASHED else self.plus("/", False)
