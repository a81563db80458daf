"""Python source, in which untrusted text may be arithmetic, or the inside of a string."""

from __future__ import annotations

import keyword
from typing import NamedTuple

from .lexer import DIGITS, LOST, Lexer, Lost, extended, is_word

_MAX_NAME = 12
_MAX_DEPTH = 8
_OPERATORS = "+-*/%<>=!&|^~(),"
# Source that uses one of these names may well run the strings in it.
_RUNS_STRINGS = frozenset(
    {"eval", "exec", "compile", "import", "__import__", "importlib", "getattr", "setattr"}
    | {"open", "os", "subprocess", "system", "popen", "pickle", "execute", "globals", "locals"}
)
# An untrusted number, by what has been read and the next character, with "0" for any digit.
_NUMBER = {
    "": {"0": "integer", ".": "dot"},
    "dot": {"0": "fraction", ".": "dot"},
    "integer": {"0": "integer", ".": "fraction", "e": "exponent"},
    "fraction": {"0": "fraction", ".": "dot", "e": "exponent"},
    "exponent": {"0": "power", "+": "exponent sign", "-": "exponent sign"},
    "exponent sign": {"0": "power"},
    "power": {"0": "power", ".": "dot"},
}


class Source(NamedTuple):
    closer: str = ""  # of the open string or comment
    quotes: str = ""  # just read, so that they may be part of a triple; or a backslash
    name: str = ""  # the program's own, under way
    number: str = ""  # untrusted, under way
    callable: bool = False  # what was read last may be one of the program's objects
    named: bool = False  # the program has named something
    depth: int = 0  # of the program's brackets
    opened: bool = False  # untrusted text has opened a parenthesis
    enclosed: bool = False  # which may still hold one of the program's names
    runs_strings: bool = False
    holds_string: bool = False  # a string has untrusted text in it


class CodeReader(Lexer[Source]):
    start = Source()

    def _is_unfinished(self, state: Source) -> bool:
        return state.number in ("exponent", "exponent sign", "dot")

    def _may_end(self, state: Source) -> bool:
        return not state.number.startswith("exponent")

    def _own(self, state: Source, char: str) -> Source | Lost | None:
        if state.closer:
            return _inside(state, char)
        if not self._may_end(state) or (state.number and is_word(char)):
            return None
        if is_word(char):
            return state._replace(name=extended(state.name, char, _MAX_NAME), quotes="")
        if char == "\\" or (char in "'\"" and state.name.lower().strip("r") in ("f", "t")):
            return LOST
        if state.quotes == char * 2:
            return state._replace(closer=char * 3, quotes="")
        state = _end_name(state)
        if state.runs_strings and state.holds_string:
            return None
        if char.isspace():
            return state._replace(number="dot" * (state.number == "dot"))
        if char == "#":
            return None if state.number == "dot" else state._replace(closer="\n", number="")
        state = state._replace(number="", callable=char in ")]}.'\"")
        if char in "'\"":
            return state._replace(closer=char, quotes=char)
        depth = max(0, state.depth + (char in "([{") - (char in ")]}"))
        return LOST if depth > _MAX_DEPTH else state._replace(depth=depth)

    def _untrusted(self, state: Source, char: str) -> Source | None:
        if state.closer:
            if state.closer == "\n":
                return state if char in DIGITS or char in _OPERATORS + ". " else None
            if state.runs_strings or state.quotes == "\\" or char in state.closer + "\\\n\r":
                return None
            return state._replace(quotes="", holds_string=True)
        if state.name and is_word(char):
            return None
        state = _end_name(state)
        if state.callable and char in "(=.":
            return None
        number = _NUMBER[state.number].get("0" if char in DIGITS else char.lower())
        if number is not None and char.isascii():
            return state._replace(number=number, callable=False)
        if not self._may_end(state):
            return None
        # Digits and spaces past ASCII start no name: here they are only a syntax error.
        if char.isspace() or char.isdigit():
            return state._replace(number="dot" * (state.number == "dot"))
        if char not in _OPERATORS:
            return None
        may_yield_object = state.enclosed or (state.named and state.depth > 0)
        return state._replace(
            number="",
            enclosed=state.enclosed or (char in "()" and may_yield_object),
            opened=state.opened or char == "(",
            callable=state.callable or (char == ")" and may_yield_object),
        )


def _end_name(state: Source) -> Source:
    name = state.name
    state = state._replace(name="", quotes="")
    if not name:
        return state
    is_object = name[0] not in DIGITS and not keyword.iskeyword(name)
    return state._replace(
        callable=is_object,
        named=state.named or is_object,
        enclosed=state.enclosed or (is_object and state.opened),
        runs_strings=state.runs_strings or name in _RUNS_STRINGS,
    )


def _inside(state: Source, char: str) -> Source:
    """After one of the program's characters in a string or a comment."""
    closer, quotes = state.closer, state.quotes
    if closer == "\n":
        return state._replace(closer="") if char in "\r\n" else state
    if quotes == "\\" or char != closer[0]:
        return state._replace(quotes="\\" * (char == "\\" and quotes != "\\"))
    if len(closer) == 1:
        return state._replace(closer="", quotes=quotes and char * 2)
    if quotes + char == closer:
        return state._replace(closer="", quotes="")
    return state._replace(quotes=quotes + char)
