"""The automaton of each kind of language."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, assert_never

from . import charsets, terms
from .automaton import ALWAYS, NEVER, Automaton, Place, settled
from .matcher import Matcher
from .syntax import UnreadableError


@lru_cache(maxsize=2048)
def automaton(language: terms.Language, generous: bool = True) -> Automaton[Any]:
    """Where it cannot be exact, it accepts too much if `generous`, and otherwise too little."""
    match language:
        case terms.Pattern():
            return exact_matcher(language) or _Product([], every=generous)
        case terms.OneOf(texts):
            return _Texts(texts)
        case terms.Not(inner):
            return _Complement(automaton(inner, not generous))
        case terms.AllOf(parts) | terms.AnyOf(parts):
            every = isinstance(language, terms.AllOf)
            return _Product([automaton(part, generous) for part in parts], every)
        case terms.EachChar(inner):
            return _EachChar(automaton(inner, generous))
        case terms.CharTest(method):
            return _CharTest(method)
        case terms.Stripped(inner, chars, side):
            return _Stripped(automaton(inner, generous), chars, side)
        case terms.Lowered(inner):
            return _Recased(automaton(inner, generous), str.lower, generous)
        case terms.Uppered(inner):
            return _Recased(automaton(inner, generous), str.upper, generous)
        case terms.Replaced(inner, old, new):
            if not old:
                return _Product([], every=generous)
            return _Replaced(automaton(inner, generous), old, new)
    assert_never(language)


@lru_cache(maxsize=2048)
def exact_matcher(pattern: terms.Pattern) -> Matcher | None:
    try:
        return Matcher(pattern)
    except UnreadableError:
        return None


def _singletons(text: Iterable[str]) -> list[int]:
    return [1 << ord(char) for char in set(text)]


class _Texts(Automaton[frozenset[str]]):
    """A key holds what may still follow."""

    def __init__(self, texts: frozenset[str]) -> None:
        super().__init__()
        self._texts = texts
        self.start = self.place(texts)

    def distinctions(self) -> Iterable[int]:
        return _singletons("".join(self._texts))

    def _accepts(self, key: frozenset[str]) -> bool:
        return "" in key

    def _follow(self, key: frozenset[str], char: str) -> Place:
        rests = frozenset(text[1:] for text in key if text.startswith(char))
        return self.place(rests) if rests else NEVER


class _Complement(Automaton[Place]):
    def __init__(self, inner: Automaton[Any]) -> None:
        super().__init__()
        self._inner = inner
        self.start = self.place(inner.start)

    def distinctions(self) -> Iterable[int]:
        return self._inner.distinctions()

    def _accepts(self, key: Place) -> bool:
        return not key.accepting

    def _follow(self, key: Place, char: str) -> Place:
        target = self._inner.step(key, char)
        return settled(target is NEVER) if target in (NEVER, ALWAYS) else self.place(target)


class _Product(Automaton[tuple[Place, ...]]):
    """The intersection if `every`, and otherwise the union."""

    def __init__(self, parts: list[Automaton[Any]], every: bool) -> None:
        super().__init__()
        self._parts = parts
        self._every = every
        self.start = self.place(tuple(part.start for part in parts))

    def distinctions(self) -> Iterable[int]:
        return (chars for part in self._parts for chars in part.distinctions())

    def _accepts(self, key: tuple[Place, ...]) -> bool:
        return (all if self._every else any)(place.accepting for place in key)

    def _follow(self, key: tuple[Place, ...], char: str) -> Place:
        targets = tuple(part.step(at, char) for part, at in zip(self._parts, key, strict=True))
        decisive, neutral = settled(not self._every), settled(self._every)
        if decisive in targets:
            return decisive
        return neutral if targets.count(neutral) == len(targets) else self.place(targets)


class _EachChar(Automaton[None]):
    def __init__(self, inner: Automaton[Any]) -> None:
        super().__init__()
        self._inner = inner
        self.start = self.place(None)

    def distinctions(self) -> Iterable[int]:
        classes = self._inner.alphabet.items()
        return [sum(chars for char, chars in classes if self._follow(None, char) is not NEVER)]

    def _accepts(self, key: None) -> bool:
        return True

    def _follow(self, key: None, char: str) -> Place:
        return self.start if self._inner.step(self._inner.start, char).accepting else NEVER


def _continues_identifier(char: str) -> bool:
    return ("a" + char).isidentifier()


class _CharTest(Automaton[bool]):
    """The key says whether a character has been read."""

    def __init__(self, method: str) -> None:
        super().__init__()
        self._first: Callable[[str], bool] = getattr(str, method)
        self._later = _continues_identifier if method == "isidentifier" else self._first
        self.start = self.place(False)

    def distinctions(self) -> Iterable[int]:
        return [charsets.passing(self._first), charsets.passing(self._later)]

    def _accepts(self, key: bool) -> bool:
        return key or self._first("")

    def _follow(self, key: bool, char: str) -> Place:
        return self.place(True) if (self._later if key else self._first)(char) else NEVER


class _Stripped(Automaton[tuple[bool, Place, bool]]):
    """A key is: still stripping the left, the inner state, and whether to accept here."""

    def __init__(self, inner: Automaton[Any], chars: str | None, side: str) -> None:
        super().__init__()
        self._inner = inner
        self._chars = chars
        self._strips_right = side != "left"
        self.start = self.place((side != "right", inner.start, inner.start.accepting))

    def distinctions(self) -> Iterable[int]:
        stripped = charsets.category(r"\s") if self._chars is None else charsets.of(self._chars)
        return [stripped, *self._inner.distinctions()]

    def _accepts(self, key: tuple[bool, Place, bool]) -> bool:
        return key[2]

    def _follow(self, key: tuple[bool, Place, bool], char: str) -> Place:
        leading, place, accepting = key
        strippable = not char.strip(self._chars)
        if leading and strippable:
            return self.place(key)
        place = self._inner.step(place, char)
        if not (strippable and self._strips_right):
            accepting = place.accepting
        return place if place is settled(accepting) else self.place((False, place, accepting))


class _Recased(Automaton[frozenset[Place]]):
    """Exact but for the capital sigma, whose lower case depends on its neighbours."""

    def __init__(self, inner: Automaton[Any], change: Callable[[str], str], generous: bool) -> None:
        super().__init__()
        self._inner = inner
        self._change = change
        self._generous = generous
        self.start = self.place(frozenset({inner.start}))

    def _images(self, char: str) -> list[str]:
        return sorted({self._change(char), self._change("a" + char)[1:]})

    def distinctions(self) -> Iterable[int]:
        classes = list(self._inner.alphabet.values())
        cased = charsets.cased()
        class_of: dict[str, int] = {}
        for index, chars in enumerate(classes):
            bits = f"{chars & charsets.cased_set():b}"[::-1]
            class_of |= {c: index for c in cased if bits[ord(c) : ord(c) + 1] == "1"}
        alike = defaultdict(list)
        for char in cased:
            alike[tuple(tuple(map(class_of.get, s)) for s in self._images(char))].append(char)
        uncased = [chars & ~charsets.cased_set() for chars in classes]
        return [*uncased, *map(charsets.of, alike.values())]

    def _accepts(self, key: frozenset[Place]) -> bool:
        return (any if self._generous else all)(place.accepting for place in key)

    def _follow(self, key: frozenset[Place], char: str) -> Place:
        targets = {self._inner.read(place, image) for place in key for image in self._images(char)}
        if settled(self._generous) in targets:
            return settled(self._generous)
        targets.discard(settled(not self._generous))
        return self.place(frozenset(targets)) if targets else settled(not self._generous)


class _Replaced(Automaton[tuple[Place, str]]):
    """A key is the inner state, and the text held back because it may begin an occurrence."""

    def __init__(self, inner: Automaton[Any], old: str, new: str) -> None:
        super().__init__()
        self._inner = inner
        self._old = old
        self._new = new
        self.start = self.place((inner.start, ""))

    def distinctions(self) -> Iterable[int]:
        return [*_singletons(self._old), *self._inner.distinctions()]

    def _accepts(self, key: tuple[Place, str]) -> bool:
        return self._inner.read(*key).accepting

    def _follow(self, key: tuple[Place, str], char: str) -> Place:
        place, held = key[0], key[1] + char
        while not self._old.startswith(held):
            place, held = self._inner.step(place, held[0]), held[1:]
        if held == self._old:
            place, held = self._inner.read(place, self._new), ""
        return place if place in (NEVER, ALWAYS) else self.place((place, held))
