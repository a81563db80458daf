"""A set's real order differs between processes, so each run is given one of its own."""

from __future__ import annotations

import enum
from collections.abc import Set
from dataclasses import dataclass
from pathlib import PurePosixPath

from insofar.domains.python.witness.evaluator.values import GiveUp, Value

_MAX_ROTATIONS = 16


@dataclass
class SetOrder:
    """Turn 0 is sorted. The others are its rotations, each forwards and then backwards."""

    turn: int = 0
    largest: int = 0

    def arrange(self, items: Set[Value]) -> list[Value]:
        if len(items) < 2:
            return list(items)
        self.largest = max(self.largest, len(items))
        ordered = sorted(items, key=_rank)
        start = self.turn // 2 % len(items)
        return (ordered[start:] + ordered[:start])[:: -1 if self.turn % 2 else 1]

    def other_turns(self) -> range:
        """For sets of up to three items, these are all the other orders."""
        return range(1, 2 * min(self.largest, _MAX_ROTATIONS))


def _rank(item: Value) -> str:
    if isinstance(item, tuple):
        return repr([*map(_rank, item)])
    if isinstance(item, enum.Enum):
        return item.name
    if isinstance(item, type):
        return item.__name__
    if isinstance(item, str | bytes | int | float | PurePosixPath | None):
        return repr(item)
    raise GiveUp("the order of a set of objects")
