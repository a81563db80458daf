"""A deterministic automaton whose states are made when they are first reached."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Generic, TypeVar

from . import charsets

Key = TypeVar("Key", bound=Hashable)


class Place:
    """A state. Places compare by identity."""

    __slots__ = ("accepting", "edges")

    def __init__(self, accepting: bool) -> None:
        self.accepting = accepting
        self.edges: dict[str, Place] = {}


# The two states that no text leaves, shared by all automata so that products can drop them.
NEVER = Place(False)
ALWAYS = Place(True)


def settled(accepting: bool) -> Place:
    return ALWAYS if accepting else NEVER


class Automaton(ABC, Generic[Key]):
    """A subclass describes each state by a key, and gets its place from `place`."""

    start: Place

    def __init__(self) -> None:
        self._places: dict[Key, Place] = {}
        self._keys: dict[Place, Key] = {}

    @abstractmethod
    def distinctions(self) -> Iterable[int]:
        """Sets of characters. Two characters that are in the same ones are read alike."""

    @abstractmethod
    def _follow(self, key: Key, char: str) -> Place: ...

    @abstractmethod
    def _accepts(self, key: Key) -> bool: ...

    @cached_property
    def alphabet(self) -> dict[str, int]:
        """The classes of characters that are read alike, each under one of its members."""
        return {charsets.example(c): c for c in charsets.partition(self.distinctions())}

    def place(self, key: Key) -> Place:
        place = self._places.get(key)
        if place is None:
            place = Place(self._accepts(key))
            self._keys[place] = key
            self._places[key] = place
        return place

    def step(self, place: Place, char: str) -> Place:
        if place is NEVER or place is ALWAYS:
            return place
        target = place.edges.get(char)
        if target is None:
            target = place.edges[char] = self._follow(self._keys[place], char)
        return target

    def read(self, place: Place, text: str) -> Place:
        for char in text:
            place = self.step(place, char)
        return place
