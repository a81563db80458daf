"""Makes inputs of a given size, in many styles, in the hope that some meet the preconditions."""

from __future__ import annotations

import copy
import math
import random
import string
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

from .values import Shape

# How large a value is, and a way to make it.
Option: TypeAlias = tuple[int, Callable[[], Any]]

_MIXTURES = 600
_INNER_LENGTH = 6


class Inputs:
    """`numbers` and `letters` are those that the specification names: its limits, its alphabet."""

    def __init__(self, size: int, numbers: Sequence[int], letters: str) -> None:
        self._size, self._letters = size, letters
        self._limits = sorted({each for each in numbers if 2 <= each < size}, reverse=True)[:4]
        self._random = random.Random(size)

    def candidates(
        self, shapes: Sequence[Shape], examples: Sequence[Sequence[Any]]
    ) -> Iterator[tuple[int, list[Any]]]:
        """The largest first, each with its size: its longest sequence, or else greatest number."""
        columns = [
            list(self._options(shape, [each[slot] for each in examples]))
            for slot, shape in enumerate(shapes)
        ]
        if not all(columns):
            return
        turns = range(max(map(len, columns), default=1))
        picks = [tuple(turn % len(column) for column in columns) for turn in turns]
        for _ in range(_MIXTURES):
            # Related arguments, such as a sequence and its length, are mostly of one size.
            common = self._random.choice([self._size, *self._limits])
            picks.append(tuple(self._pick(column, common) for column in columns))
        long = [slot for slot, shape in enumerate(shapes) if len(shape) > 1 or shape == ["string"]]

        def size_of(pick: tuple[int, ...]) -> tuple[int, int]:
            sizes = [column[at][0] for column, at in zip(columns, pick, strict=True)]
            main = max([sizes[slot] for slot in long] or sizes, default=self._size)
            return main, sum(each.bit_length() for each in sizes)

        made: dict[tuple[int, int], Any] = {}
        for pick in sorted(dict.fromkeys(picks), key=size_of, reverse=True):
            for slot, at in enumerate(pick):
                if (slot, at) not in made:
                    made[slot, at] = columns[slot][at][1]()
            yield size_of(pick)[0], [copy.copy(made[each]) for each in enumerate(pick)]

    def _pick(self, column: Sequence[Option], common: int) -> int:
        alike = [at for at, option in enumerate(column) if option[0] == common]
        return self._random.choice(
            alike if alike and self._random.random() < 0.7 else range(len(column))
        )

    def _options(self, shape: Shape, examples: Sequence[Any]) -> Iterator[Option]:
        kind, size = shape[0], self._size
        if kind in ("int", "nat", "real"):
            # A prime keeps a search for divisors from ending early.
            prime = next(
                n for n in range(size, 1, -1) if all(n % d for d in range(2, math.isqrt(n) + 1))
            )
            near = (each - step for each in self._limits for step in (0, 1))
            for value in dict.fromkeys((size, prime, size - 1, size // 2, *near, 2, 1, 0)):
                yield value, _constant(Fraction(value) if kind == "real" else value)
        elif kind in ("seq", "array", "string", "set", "map", "array2"):
            for length in (size, *self._limits):
                for style in self._styles(shape, examples):
                    yield length, partial(self._collection, shape, length, style)
        elif kind != "other" and "other" not in str(shape):
            for _ in range(4):
                yield 1, _constant(self._item(shape, size))
        for example in examples[:2]:
            yield min(_measure(example), size), _constant(example)

    def _styles(
        self, shape: Shape, examples: Sequence[Any]
    ) -> Iterator[Callable[[int], list[Any]]]:
        item = ["char"] if shape == ["string"] else shape[-1]
        pick = self._random.choices
        if "other" in str(shape):
            return
        if item[0] in ("int", "nat"):
            yield lambda n: list(range(1, n + 1))
            yield lambda n: self._random.sample(range(1, n + 1), n)
            yield lambda n: list(range(n, 0, -1))
            yield lambda n: [1] * n
            yield lambda n: pick((0, 1), k=n)
            yield lambda n: pick(range(-9 * (item[0] == "int"), 10), k=n)
        elif item == ["char"]:
            pairs = [self._letters[at : at + 2] for at in range(0, len(self._letters), 2)][:4]
            for letters in filter(
                None, (self._letters, string.ascii_lowercase, *pairs, "1234567890")
            ):
                yield partial(lambda pool, n: pick(pool, k=n), letters)
                yield partial(lambda pool, n: sorted(pick(pool[:2], k=n)), letters)
            yield lambda n: [(self._letters or "a")[0]] * n
        else:
            yield lambda n: [self._item(item, n) for _ in range(n)]
        if shape[0] in ("seq", "array", "string"):
            for example in sorted(filter(None, examples), key=len)[-2:]:
                yield partial(lambda items, n: (list(items) * n)[:n], example)

    def _collection(self, shape: Shape, length: int, style: Callable[[int], list[Any]]) -> Any:
        items = style(length)
        match shape[0]:
            case "string":
                return "".join(items)
            case "set":
                return frozenset(map(_frozen, items))
            case "map":
                return {_frozen(self._item(shape[1], length)): each for each in items}
            case "array2":
                side = math.isqrt(length)
                return [items[row * side : (row + 1) * side] for row in range(side)]
        return items

    def _item(self, shape: Shape, greatest: int) -> Any:
        kind, *inner = shape
        if kind == "tuple":
            return tuple(self._item(each, greatest) for each in inner)
        if kind == "string" or inner:
            return self._collection(
                shape, _INNER_LENGTH, self._random.choice(list(self._styles(shape, ())))
            )
        if kind == "char":
            return self._random.choice(self._letters or string.ascii_lowercase)
        number = self._random.randint(1, greatest)
        return number % 2 == 0 if kind == "bool" else Fraction(number) if kind == "real" else number


def _constant(value: Any) -> Callable[[], Any]:
    return lambda: value


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def _measure(value: Any) -> int:
    return len(value) if hasattr(value, "__len__") else int(abs(value))
