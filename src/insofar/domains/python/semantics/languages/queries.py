"""The questions that can be asked about a language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, assert_never

from ..readers.base import Reader, State
from . import charsets, terms
from .automaton import NEVER, Automaton, Place
from .combinators import automaton, exact_matcher
from .matcher import TooLargeError
from .terms import Language

# How many transitions one search may take, how many states of the language it may visit, and
# how often it may start again with less.
MAX_STEPS = 400_000
MAX_STATES = 6000
MAX_RETRIES = 3

_STRIP = {"both": str.strip, "left": str.lstrip, "right": str.rstrip}


def is_exact(pattern: terms.Pattern) -> bool:
    """Whether the pattern compiles and its automaton accepts just what `re` does."""
    return exact_matcher(pattern) is not None


def contains(language: Language, text: str) -> bool:
    """Always exact. A pattern that is not `is_exact` is left to `re`, which may raise."""
    match language:
        case terms.Pattern():
            return _matches(language, text)
        case terms.OneOf(texts):
            return text in texts
        case terms.Not(inner):
            return not contains(inner, text)
        case terms.AllOf(parts):
            return all(contains(part, text) for part in parts)
        case terms.AnyOf(parts):
            return any(contains(part, text) for part in parts)
        case terms.EachChar(inner):
            return all(contains(inner, char) for char in set(text))
        case terms.CharTest(method):
            return bool(getattr(text, method)())
        case terms.Stripped(inner, chars, side):
            return contains(inner, _STRIP[side](text, chars))
        case terms.Lowered(inner):
            return contains(inner, text.lower())
        case terms.Uppered(inner):
            return contains(inner, text.upper())
        case terms.Replaced(inner, old, new):
            return contains(inner, text.replace(old, new))
    assert_never(language)


def _matches(pattern: terms.Pattern, text: str) -> bool:
    matcher = exact_matcher(pattern)
    if matcher is not None:
        try:
            return matcher.read(matcher.start, text).accepting
        except TooLargeError:
            pass
    return getattr(re, pattern.mode)(pattern.source, text, pattern.flags) is not None


@lru_cache(maxsize=8192)
def is_empty(language: Language) -> bool:
    """True only if the language surely has no string."""
    for wider in _widenings(language):
        try:
            search = _Search(automaton(wider))
            return not search.can_accept(search.machine.start)
        except TooLargeError:
            continue
    return False


@lru_cache(maxsize=65536)
def outcomes(
    reader: Reader, states: frozenset[State], language: Language
) -> frozenset[State] | None:
    """Every state that the reader can reach from `states` on an untrusted string of the language.

    None if some string may break the reader's rule, or if the search passes its limits.
    """
    for wider in _widenings(language):
        try:
            return _Search(automaton(wider)).outcomes(reader, states)
        except TooLargeError:
            continue
    return None


def _widenings(language: Language) -> Iterator[Language]:
    """The language, then a conjunction without its largest parts."""
    yield language
    parts = _conjuncts(language)
    if len(parts) > 1:
        parts.sort(key=_size)
        for dropped in range(1, min(MAX_RETRIES + 1, len(parts))):
            yield terms.AllOf(tuple(parts[:-dropped]))


def _size(language: Language) -> int:
    """How many states the automaton has, counted only as far as tells large from small."""
    machine = automaton(language)
    seen, pending = {machine.start}, [machine.start]
    with suppress(TooLargeError):
        while pending and len(seen) < MAX_STATES // 4:
            place = pending.pop()
            targets = dict.fromkeys(machine.step(place, char) for char in machine.alphabet)
            pending += (target for target in targets if target not in seen)
            seen.update(targets)
        return len(seen)
    return MAX_STATES


def _conjuncts(language: Language) -> list[Language]:
    if isinstance(language, terms.AllOf):
        return [conjunct for part in language.parts for conjunct in _conjuncts(part)]
    return [language]


@lru_cache(maxsize=65536)
def _reader_steps(reader: Reader, state: State, chars: str) -> frozenset[State | None]:
    return frozenset(reader.step(state, char, True) for char in chars)


def _as_readers_see(chars: int) -> str:
    """The ASCII members of a class, and one character for all its others."""
    low = chars & charsets.ASCII
    seen = "".join(chr(n) for n in range(128) if low >> n & 1)
    if chars == low:
        return seen
    return seen + ("\u0660" if _only_digits_and_spaces(chars ^ low) else "\xe9")


def _only_digits_and_spaces(chars: int) -> bool:
    example = charsets.example(chars)
    if not (example.isdigit() or example.isspace()):
        return False
    others = chars & ~charsets.category(r"\d") & ~charsets.category(r"\s")
    return not others or not others & ~charsets.passing(str.isdigit)


class _Search:
    def __init__(self, machine: Automaton[Any]) -> None:
        self.machine = machine
        self._dead = {NEVER}
        self._visited: set[Place] = set()
        self._steps = 0

    def _successors(self, place: Place) -> list[Place]:
        self._steps += len(self.machine.alphabet)
        self._visited.add(place)
        if self._steps > MAX_STEPS or len(self._visited) > MAX_STATES:
            raise TooLargeError
        return [self.machine.step(place, char) for char in self.machine.alphabet]

    def can_accept(self, place: Place) -> bool:
        seen, pending = {place}, [place]
        while pending:
            place = pending.pop()
            if place.accepting:
                return True
            if place in self._dead:
                continue
            for target in self._successors(place):
                if target not in seen:
                    seen.add(target)
                    pending.append(target)
        self._dead |= seen
        return False

    def outcomes(self, reader: Reader, states: frozenset[State]) -> frozenset[State] | None:
        classes = [_as_readers_see(chars) for chars in self.machine.alphabet.values()]
        pending = [(self.machine.start, state) for state in states]
        seen = set(pending)
        while pending:
            place, state = pending.pop()
            for chars, target in zip(classes, self._successors(place), strict=True):
                if target in self._dead:
                    continue
                for after in _reader_steps(reader, state, chars):
                    if after is None:
                        if self.can_accept(target):
                            return None
                    elif (target, after) not in seen:
                        seen.add((target, after))
                        pending.append((target, after))
        return frozenset(state for place, state in seen if place.accepting)
