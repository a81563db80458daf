"""Text that a guard spells out is the program's own, though it arrived from outside.

After `url.startswith("https://example.com/")`, the host was chosen by the program.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from . import languages
from .languages import Language, Pattern
from .readers.base import Reader, State, Symbol

_MAX_PREFIXES = 64


@dataclass(frozen=True)
class _Endorsing:
    """Reads the start of a text as the program's own for as long as it follows a prefix."""

    reader: Reader
    prefixes: frozenset[str]
    start: State = None

    def step(self, state: State, symbol: Symbol, untrusted: bool) -> State | None:
        assert isinstance(state, tuple)
        read, inner = state
        if read is not None:
            read += symbol
            read = read if any(prefix.startswith(read) for prefix in self.prefixes) else None
        after = self.reader.step(inner, symbol, read is None)
        return None if after is None else (read, after)

    def accepts(self, state: State) -> bool:
        return isinstance(state, tuple) and self.reader.accepts(state[1])


def outcomes(
    reader: Reader, states: frozenset[State], language: Language, required: Iterable[Language]
) -> frozenset[State] | None:
    """As `languages.outcomes`, given the patterns that the text is known to match."""
    spelled = (prefix for each in required if isinstance(each, Pattern) for prefix in _of(each))
    # Single characters are left out, as a loop could assemble anything from them.
    prefixes = frozenset(prefix for prefix in spelled if len(prefix) > 1 and prefix.isascii())
    if not prefixes:
        return None
    starts = frozenset(("", state) for state in states)
    ends = languages.outcomes(_Endorsing(reader, prefixes), starts, language)
    return None if ends is None else frozenset(end[1] for end in ends if isinstance(end, tuple))


def _of(pattern: Pattern) -> set[str]:
    try:
        return _expand(_parser.parse(pattern.source, pattern.flags), {""})[0]
    except (re.error, RecursionError):
        return set()


def _expand(items: Iterable[tuple[Any, Any]], texts: set[str]) -> tuple[set[str], bool]:
    """The texts that the items start with, and whether those are all that the items match."""
    for code, argument in items:
        options: list[Any]
        match code.name:
            case "LITERAL":
                texts = {text + chr(argument) for text in texts}
                continue
            case "AT":
                continue
            case "SUBPATTERN":
                options = [argument[3]]
            case "BRANCH":
                options = argument[1]
            case "MAX_REPEAT" if argument[:2] == (0, 1):
                options = [[], argument[2]]
            case _:
                return texts, False
        found = [_expand(option, texts) for option in options]
        longer = set().union(*(each for each, _ in found))
        if len(longer) > _MAX_PREFIXES:
            return texts, False
        if not all(whole for _, whole in found):
            return longer, False
        texts = longer
    return texts, True
