"""Short texts with no nesting: a header's value and a hash's name."""

from __future__ import annotations

from .base import Mark, State, Symbol
from .lexer import UNTRUSTED_MARKS, is_word

# OpenSSL has many names for the weak hashes (RSA-MD5, ssl3-sha1, OIDs), and none starts like these.
_STRONG_FAMILIES = (
    *(f"sha{separator}{digit}" for separator in ("", "-", "_") for digit in "235"),
    *("shake", "blake2", "blake3", "sm3", "keccak", "whirlpool"),
)


class HeaderReader:
    start = "value"

    def step(self, state: State, symbol: Symbol, untrusted: bool) -> State | None:
        if isinstance(symbol, Mark):
            return None if symbol in UNTRUSTED_MARKS - {Mark.LOCAL_URL} else state
        return None if untrusted and symbol in "\r\n\0" else state

    def accepts(self, state: State) -> bool:
        return True


class HashReader:
    """A state is the name so far, until its family is known. The program's text is judged too."""

    start = ""

    def step(self, state: State, symbol: Symbol, untrusted: bool) -> State | None:
        if isinstance(symbol, Mark) or not symbol.isascii():
            return None
        if state == "strong":
            return state if is_word(symbol) or symbol in "-/" else None
        name = f"{state}{symbol.lower()}"
        if name in _STRONG_FAMILIES:
            return "strong"
        return name if any(family.startswith(name) for family in _STRONG_FAMILIES) else None

    def accepts(self, state: State) -> bool:
        return state == "strong"
