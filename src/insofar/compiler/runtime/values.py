"""Operations on values that Python has no operator for."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any


class _FrozenDict(dict[Any, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))


def _frozen(value: Any) -> Any:
    """The form that a value takes in a set, or as a key."""
    if isinstance(value, list | tuple):
        return tuple([_frozen(each) for each in value])
    if isinstance(value, set):
        return frozenset(value)
    if isinstance(value, dict):
        return _FrozenDict({key: _frozen(item) for key, item in value.items()})
    return value


class _Datatype:
    """Compares and hashes with no recursion, as a value may be a very long list."""

    __slots__: tuple[str, ...] = ()

    def _fields(self) -> list[Any]:
        return [getattr(self, name) for name in self.__slots__]

    def __eq__(self, other: object) -> bool:
        pending: list[tuple[Any, Any]] = [(self, other)]
        while pending:
            left, right = pending.pop()
            if left is right:
                continue
            if isinstance(left, _Datatype):
                if type(right) is not left.__class__:
                    return False
                left, right = left._fields(), right._fields()
            if not isinstance(left, list | tuple):
                if left != right:
                    return False
            elif len(left) != len(right):
                return False
            else:
                pending += zip(left, right, strict=True)
        return True

    def __hash__(self) -> int:
        parts: list[Any] = []
        pending: list[Any] = [self]
        while pending:
            part = pending.pop()
            if isinstance(part, _Datatype):
                parts.append(type(part).__name__)
                pending += part._fields()
            elif isinstance(part, list | tuple):
                pending += part
            else:
                parts.append(_frozen(part))
        return hash(tuple(parts))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._fields()))})"


def _divide(dividend: int, divisor: int) -> int:
    """Euclidean: the remainder is never negative."""
    return dividend // divisor if divisor > 0 else -(dividend // -divisor)


def _rotate_left(bits: int, amount: int, width: int) -> int:
    return (bits << amount | bits >> (width - amount)) & ((1 << width) - 1)


def _is_prefix(left: Sequence[Any], right: Sequence[Any]) -> bool:
    return left == right[: len(left)]


def _is_proper_prefix(left: Sequence[Any], right: Sequence[Any]) -> bool:
    return len(left) < len(right) and _is_prefix(left, right)


def _updated(items: list[Any], index: int, item: Any) -> list[Any]:
    items = items.copy()
    items[index] = item
    return items


def _updated_text(text: str, index: int, character: str) -> str:
    return text[:index] + character + text[index + 1 :]


def _with_count(counts: Counter[Any], item: Any, count: int) -> Counter[Any]:
    return +Counter({**counts, item: count})


def _take_out(counts: Counter[Any], taken: Counter[Any]) -> None:
    for item, count in list(taken.items()):
        if counts[item] > count:
            counts[item] -= count
        else:
            del counts[item]


def _without(items: dict[Any, Any], keys: set[Any]) -> dict[Any, Any]:
    return {key: item for key, item in items.items() if key not in keys}


class _EmptyArray(list[Any]):
    """Remembers the lengths that it has no rows to show."""

    sizes: tuple[int, ...]


def _grid(rows: list[Any], *sizes: int) -> list[Any]:
    if all(sizes):
        return rows
    empty = _EmptyArray(rows)
    empty.sizes = sizes
    return empty


def _length(array: list[Any], axis: int) -> int:
    if isinstance(array, _EmptyArray):
        return array.sizes[axis]
    for _ in range(axis):
        array = array[0] if array else []
    return len(array)


def _characters(codes: Iterable[int]) -> Iterator[str]:
    return (chr(code) for code in codes if not 0xD800 <= code < 0xE000)


def _integers() -> Iterator[int]:
    return (count // 2 if count % 2 == 0 else -count // 2 for count in itertools.count())


def _some(candidates: Iterable[tuple[Any, ...]], holds: Callable[..., bool]) -> bool:
    """Unlike `any` of a generator, this uses no C stack when `holds` recurses."""
    for candidate in candidates:  # noqa: SIM110
        if holds(candidate):
            return True
    return False
