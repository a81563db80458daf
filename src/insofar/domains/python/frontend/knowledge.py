"""What is known of the whole program. It only grows.

Each procedure is translated from what is known so far, and again whenever something that it
consulted has grown. The translations that are left at the end agree with everything here.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar, cast

from .values import Atom, Shape, union

T = TypeVar("T")


class Knowledge:
    def __init__(self) -> None:
        self._shapes: dict[Hashable, Shape] = {}
        self._members: dict[Hashable, dict[Hashable, None]] = defaultdict(dict)
        self._readers: dict[Hashable, dict[Hashable, None]] = defaultdict(dict)
        self._interned: dict[Hashable, object] = {}
        self._pending: dict[Hashable, None] = {}
        self._reader: Hashable = None

    def schedule(self, procedure: Hashable) -> None:
        self._pending[procedure] = None

    def next_procedure(self) -> Hashable:
        """The procedure to translate now, or None when all are up to date."""
        self._reader = next(iter(self._pending), None)
        self._pending.pop(self._reader, None)
        return self._reader

    def shape(self, key: Hashable) -> Shape:
        self._readers[key][self._reader] = None
        return self._shapes.get(key, ())

    def widen(self, key: Hashable, shape: Sequence[Atom]) -> None:
        old = self._shapes.get(key, ())
        if not set(old).issuperset(shape):
            self._shapes[key] = union(old, shape)
            if set(self._shapes[key]) != set(old):
                self._changed(key)

    def members(self, key: Hashable) -> list[Hashable]:
        self._readers[key][self._reader] = None
        return list(self._members.get(key, ()))

    def add(self, key: Hashable, member: Hashable) -> None:
        if member not in self._members[key]:
            self._members[key][member] = None
            self._changed(key)

    def holds(self, *key: Hashable) -> bool:
        self._readers[key][self._reader] = None
        return key in self._members

    def note(self, *key: Hashable) -> None:
        self.add(key, True)

    def noted(self, *key: Hashable) -> bool:
        """Like `holds`, but the caller's translation does not depend on the answer."""
        return key in self._members

    def intern(self, key: Hashable, make: Callable[[], T]) -> T:
        """The same object for the same key, in every translation."""
        if key not in self._interned:
            self._interned[key] = make()
        return cast(T, self._interned[key])

    def _changed(self, key: Hashable) -> None:
        self._pending.update(self._readers.pop(key, {}))
