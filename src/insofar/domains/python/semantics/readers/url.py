"""A URL, in which untrusted text may not choose the scheme or the host."""

from __future__ import annotations

import enum
from typing import NamedTuple

from .base import Mark, State
from .lexer import LOST, STAND_INS, UNTRUSTED_MARKS, Lexer, Lost, extended

_MAX_SCHEME = 8
_NETWORK_SCHEMES = frozenset({"http", "https", "ws", "wss", "ftp", "ftps"})


def is_scheme_char(char: str) -> bool:
    return char.isascii() and (char.isalnum() or char in "+.-")


class Part(enum.Enum):
    START = enum.auto()
    SCHEME = enum.auto()  # or the first segment of a relative path
    SLASH = enum.auto()  # a second one would begin a host
    BEFORE_HOST = enum.auto()
    HOST = enum.auto()
    UNKNOWN = enum.auto()
    UNKNOWN_SLASH = enum.auto()
    JOINED = enum.auto()  # a slash would discard all that came before
    REST = enum.auto()
    QUERY = enum.auto()
    # Under a folder of the program's on a fetched host, in a segment that is still empty, that may
    # be a spelling of "..", or that is neither.
    FOLDER = enum.auto()
    DOTS = enum.auto()
    NAME = enum.auto()


class Url(NamedTuple):
    part: Part = Part.START
    scheme: str = ""
    tainted: bool = False  # by untrusted text before the rest began


_REST = Url(Part.REST)
_IN_FOLDER = (Part.FOLDER, Part.DOTS, Part.NAME)


class UrlReader(Lexer[Url]):
    """With `relative`, an untrusted URL may stand alone if a browser would stay on the site."""

    start = Url()

    def __init__(self, relative: bool) -> None:
        self._relative = relative

    def _is_unfinished(self, state: Url) -> bool:
        return state.tainted

    def _may_end(self, state: Url) -> bool:
        return True

    def _untrusted(self, state: Url, char: str) -> Url | None:
        part = state.part
        if part is Part.QUERY:
            return state
        if part in _IN_FOLDER:
            if char in "/\\":
                return None if part is Part.DOTS else Url(Part.FOLDER)
            dotted = char in (".%" if part is Part.FOLDER else ".%2eE") and part is not Part.NAME
            return Url(Part.DOTS if dotted else Part.NAME)
        if part is Part.REST or (part is Part.UNKNOWN_SLASH and not self._relative):
            return _REST
        if part in (Part.SLASH, Part.UNKNOWN_SLASH, Part.JOINED):
            return None if char in "/\\" else Url(Part.SLASH, "", True) if char < " " else _REST
        if self._relative and part in (Part.START, Part.SCHEME):
            after = self._own(Url(part, "", True), char)
            return after if isinstance(after, Url) else None
        return None

    def _own(self, state: Url, char: str) -> Url | Lost | None:
        part, scheme, tainted = state
        if part is Part.QUERY or char in "?#":
            return _REST if self._relative else Url(Part.QUERY)
        if part is Part.REST or part in _IN_FOLDER:
            if char == "/" and not self._relative:
                return Url(Part.FOLDER)
            return _REST if part is Part.REST else Url(Part.NAME)
        if char <= " ":
            return state  # browsers drop some of these, and `urlsplit` does too
        is_slash = char in "/\\"
        match part:
            case Part.START if is_slash:
                return Url(Part.SLASH, "", tainted)
            case Part.START | Part.SCHEME if char == ":":
                if tainted:
                    return None
                return Url(Part.BEFORE_HOST) if scheme in _NETWORK_SCHEMES else LOST
            case Part.START | Part.SCHEME if is_scheme_char(char):
                scheme = "" if tainted else extended(scheme, char.lower(), _MAX_SCHEME)
                return Url(Part.SCHEME, scheme, tainted)
            case Part.START | Part.SCHEME if not self._relative and char != "/":
                return Url(Part.HOST)  # some clients need no scheme
            case Part.SLASH | Part.UNKNOWN_SLASH if is_slash:
                return None if tainted else Url(Part.BEFORE_HOST)
            case Part.JOINED if is_slash:
                return Url(Part.SLASH)
            case Part.BEFORE_HOST:
                return state if is_slash else Url(Part.HOST)
            case Part.HOST if char != "/":
                return state
            case Part.UNKNOWN if tainted:
                return None
            case Part.UNKNOWN:
                return Url(Part.UNKNOWN_SLASH) if char == "/" else state
        return _REST

    def _mark(self, state: Url, mark: Mark) -> State | None:
        if mark is Mark.JOIN and state.part in (Part.REST, Part.JOINED, Part.QUERY, *_IN_FOLDER):
            # The left side may be no more than ".", and vanish.
            return Url(Part.JOINED) if not self._relative else LOST
        if state.part is Part.QUERY or state.part in _IN_FOLDER:
            # A caller may choose any path on the host.
            return state
        if state.part is Part.REST or (state.part is Part.UNKNOWN_SLASH and not self._relative):
            return _REST
        if state.tainted or mark in STAND_INS:
            return super()._mark(state, mark)
        if mark is Mark.LOCAL_URL:
            if state.part is Part.HOST:
                return _REST
            is_first = state.part in (Part.START, Part.UNKNOWN)
            return Url(Part.SLASH, "", True) if is_first else None
        if mark in UNTRUSTED_MARKS:
            is_whole = state == self.start and mark is not Mark.SAFE_HTML
            # A checked redirect may be just "/", or the start of a scheme.
            is_open = self._relative and mark is Mark.CONFINED
            return Url(Part.UNKNOWN, "", is_open) if is_whole else None
        return Url(Part.UNKNOWN) if mark is Mark.TRUSTED else LOST
