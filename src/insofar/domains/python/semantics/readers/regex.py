"""The source of a pattern, in which untrusted text may only stand for itself."""

from __future__ import annotations

from typing import NamedTuple

from .lexer import DIGITS, LOST, Lexer, Lost

# A hash starts a comment, and a newline ends one, if the pattern is verbose.
_SPECIAL = "()[]{}?*+|^$.#\n"


class Regex(NamedTuple):
    """`last` is the token under way."""

    in_class: bool = False
    last: str = ""


class RegexReader(Lexer[Regex]):
    start = Regex()

    def _is_unfinished(self, state: Regex) -> bool:
        return state.last == "untrusted \\"

    def _own(self, state: Regex, char: str) -> Regex | Lost | None:
        in_class, last = state
        if self._is_unfinished(state):
            return None
        if last == "\\":
            if char == "N":
                return LOST
            return Regex(in_class, "code point" if char in "xuU" or char in DIGITS else "")
        if last in ("(?", "(?P"):
            if char in "#(" or last + char == "(?P=":
                return LOST
            return Regex(last="" if char in ":=!>)" else "(?P" if char == "P" else "(?")
        if char == "\\":
            return Regex(in_class, char)
        if last == "code point" and char.isascii() and char.isalnum():
            return state
        if in_class:
            if last + char == "[^":
                return Regex(True, "[^")
            return Regex(char != "]" or last in ("[", "[^"))
        if last == "{" and (char in DIGITS or char == ","):
            return state
        if last + char == "(?":
            return Regex(last="(?")
        return Regex(char == "[", char if char in "[({" else "")

    def _untrusted(self, state: Regex, char: str) -> Regex | None:
        in_class, last = state
        is_alphanumeric = char.isascii() and char.isalnum()
        if self._is_unfinished(state):
            return None if is_alphanumeric else Regex(in_class)
        if last in ("\\", "(?", "(?P") or (last == "code point" and is_alphanumeric):
            return None
        if last == "{" and (char in DIGITS or char == ","):
            return None
        if char in _SPECIAL or (in_class and char == "-"):
            return None
        return Regex(in_class, "untrusted \\" * (char == "\\"))
