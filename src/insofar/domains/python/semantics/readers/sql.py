"""SQL, as far as SQLite, PostgreSQL and MySQL agree on its tokens."""

from __future__ import annotations

from typing import NamedTuple

from .lexer import DIGITS, LOST, Lexer, Lost, is_word


class Sql(NamedTuple):
    """`closer` ends the string, quoted name or comment; `last` is the token under way."""

    closer: str = ""
    last: str = ""


_CLOSERS = {"'": "'", '"': '"', "`": "`", "[": "]", "#": "\n", "--": "\n", "/*": "*/"}
_UNFINISHED = ("sign", "exponent sign", "half a quote")
# The name may be a keyword, so a second untrusted word could complete a clause.
_PAST_A_NAME = "past a name"
# An untrusted number or name, by what has been read and the kind of the next character.
_VALUE = {
    "": {"digit": "integer", "letter": "name", "e": "name", "-": "sign"},
    "sign": {"digit": "integer", "letter": "name", "e": "name"},
    "integer": {"digit": "integer", "letter": "name", "e": "exponent", ".": "fraction"},
    "fraction": {"digit": "fraction", "e": "fraction exponent"},
    "exponent": {"digit": "name", "letter": "name", "e": "name"}
    | dict.fromkeys("+-", "exponent sign"),
    "fraction exponent": {"digit": "power"} | dict.fromkeys("+-", "exponent sign"),
    "exponent sign": {"digit": "power"},
    "power": {"digit": "power"},
    "name": {"digit": "name", "letter": "name", "e": "name"},
}


def _kind(char: str) -> str:
    if char in DIGITS:
        return "digit"
    return "e" if char in "eE" else "letter" if is_word(char) else char


class SqlReader(Lexer[Sql]):
    start = Sql()

    def _is_unfinished(self, state: Sql) -> bool:
        return state.last in _UNFINISHED

    def _own(self, state: Sql, char: str) -> Sql | Lost | None:
        if self._is_unfinished(state):
            return None
        closer, last = state
        if closer == "'":
            if last == "\\":
                return LOST if char == "'" else Sql("'")  # an escape only to some
            return Sql() if char == "'" else Sql("'", "\\" * (char == "\\"))
        if closer:
            if closer in (char, last + char):
                return Sql()
            # Not every database takes this for a comment or a quoted name.
            if char in "'\"`\\$\r" or last + char in ("/*", "--"):
                return LOST
            return Sql(closer, char if char in "*/-" else "")
        if char.isspace() and last in ("name", "exponent", _PAST_A_NAME):
            return Sql("", _PAST_A_NAME)
        if last == "$" and char not in DIGITS:
            return LOST  # a dollar-quoted string
        if char == "'" and last:
            if last in _VALUE:
                return None  # a prefix such as E changes how the string is read
            if last == "q":
                return LOST
        opened = _CLOSERS.get(last + char) or _CLOSERS.get(char)
        return Sql(opened) if opened else Sql("", char.lower() if char in "-/$qQ" else "")

    def _untrusted(self, state: Sql, char: str) -> Sql | None:
        closer, last = state
        if closer == "'":
            if last == "half a quote":
                return Sql("'") if char == "'" else None
            return None if "\\" in (last, char) else Sql("'", "half a quote" * (char == "'"))
        if closer:
            return Sql(closer) if is_word(char) else None
        if last in ("$", _PAST_A_NAME) or last + char == "--":
            return None
        after = _VALUE.get(last, _VALUE[""]).get(_kind(char))
        return None if after is None else Sql("", after)
