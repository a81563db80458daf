"""LDAP filters (RFC 4515), distinguished names (RFC 4514) and XPath."""

from __future__ import annotations

import string

from .lexer import LOST, Lexer


class LdapFilterReader(Lexer[str]):
    start = "attribute"

    def _is_unfinished(self, state: str) -> bool:
        return state in ("escape", "half an escape")

    def _own(self, state: str, char: str) -> str | None:
        if self._is_unfinished(state):
            return None
        if state in ("own escape", "half an own escape"):
            if char not in string.hexdigits:
                return LOST
            return "half an own escape" if state == "own escape" else "value"
        if char in "()":
            return "attribute"
        if state == "value":
            return "own escape" if char == "\\" else state
        return "value" if char == "=" else state

    def _untrusted(self, state: str, char: str) -> str | None:
        if self._is_unfinished(state):
            if char not in string.hexdigits:
                return None
            return "half an escape" if state == "escape" else "value"
        if state != "value" or char in "*()\0":
            return None
        return "escape" if char == "\\" else state


class LdapNameReader(Lexer[str]):
    start = "attribute"

    def _is_unfinished(self, state: str) -> bool:
        return state == "escape"

    def _own(self, state: str, char: str) -> str | None:
        if state in ("escape", "own escape"):
            return None if state == "escape" else "value"
        if char == '"' or (char == "#" and state == "empty value"):
            return LOST
        if char in ",+;":
            return "attribute"
        if state == "attribute":
            return "empty value" if char == "=" else state
        return "own escape" if char == "\\" else state if char == " " else "value"

    def _untrusted(self, state: str, char: str) -> str | None:
        if state == "escape":
            return "value"
        if state not in ("value", "empty value") or char in ',+;"<>\0':
            return None
        if char == "#" and state == "empty value":
            return None  # the rest would be read as encoded bytes
        return "escape" if char == "\\" else state if char == " " else "value"


class XPathReader(Lexer[str]):
    """A state is the quote of the open literal, or else names what was read last."""

    start = "expression"

    def _is_unfinished(self, state: str) -> bool:
        return state == "sign"

    def _own(self, state: str, char: str) -> str | None:
        if state in ("'", '"'):
            return self.start if char == state else state
        if state == "sign":
            return None
        if state + char == "(:":
            return LOST  # a comment, from XPath 2 on
        return char if char in "'\"(" else self.start

    def _untrusted(self, state: str, char: str) -> str | None:
        if state in ("'", '"'):
            return None if char == state else state
        if char.isdigit():
            return state if state == "fraction" else "integer"
        if char == "-" and state in (self.start, "("):
            return "sign"
        return "fraction" if char == "." and state == "integer" else None
