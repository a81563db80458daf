"""Dafny's values. A sequence is a tuple, a char a string, a real a Fraction."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from insofar.core.syntax import Node

# Variables by name. `HEAP` and `OLD` hold the heaps, under names that Dafny cannot spell.
State: TypeAlias = dict[str, Any]
Code: TypeAlias = Callable[[State], Any]
HEAP, OLD = "$heap", "$old"
LONGEST = 200
_MOST_BITS = 2000


class UndefinedError(Exception):
    """The expression is not well formed here, or is beyond this interpreter."""


# A guess may be ill-typed, which shows as one of Python's own errors.
FAILURES = (
    UndefinedError,
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True, eq=False)
class Reference:
    """An object of the class `owner`, or an array of this `shape`."""

    owner: Node | None = None
    shape: tuple[int, ...] = ()


class Heap:
    """Never changed, so a state is saved by keeping it. An array's contents are one flat tuple."""

    def __init__(self, cells: Mapping[Reference, Any] | None = None) -> None:
        self.cells = cells or {}

    def updated(self, reference: Reference, contents: Any) -> Heap:
        return Heap({**self.cells, reference: contents})


@dataclass(frozen=True)
class Data:
    """A tuple has no `variant`."""

    variant: Node | None
    fields: tuple[Any, ...]


class Map(dict[Any, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


class Multiset(Counter[Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def size(value: Any) -> int:
    return value.total() if type(value) is Multiset else len(_not_char(value))


def parts_of(value: Any, heap: Heap) -> Iterable[Any]:
    if type(value) is Reference:
        contents = heap.cells.get(value, ())
        return list(contents.values() if value.owner else contents)
    if type(value) is Map:
        return [*value, *value.values()]
    if type(value) is Data:
        return value.fields
    return value if type(value) in (tuple, frozenset, Multiset) else ()


def everything_in(state: State) -> Iterator[Any]:
    """The values of a state's variables, and all that they hold."""
    pending = [value for name, value in state.items() if name[0] != "$"]
    seen: set[tuple[type, Any]] = set()
    while pending:
        value = pending.pop()
        if (type(value), value) not in seen:
            seen.add((type(value), value))
            yield value
            pending += parts_of(value, state[HEAP])
            if type(value) is Reference:
                pending += parts_of(value, state[OLD])


def flat_index(reference: Reference, indices: Iterable[int]) -> int:
    place = 0
    for length, index in zip(reference.shape, indices, strict=True):
        if type(index) is not int or not 0 <= index < length:
            raise UndefinedError
        place = place * length + index
    return place


def bounded(value: Any) -> Any:
    if type(value) is tuple and len(value) > LONGEST:
        raise UndefinedError
    if (
        type(value) in (int, Fraction)
        and max(map(int.bit_length, value.as_integer_ratio())) > _MOST_BITS
    ):
        raise UndefinedError
    return value


def _not_char(value: Any) -> Any:
    if type(value) is str:
        raise UndefinedError
    return value


def _alike(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def checked(left: Any, right: Any) -> Any:
        if type(left) is not type(right):
            raise UndefinedError
        return function(left, right)

    return checked


def _equal(left: Any, right: Any) -> bool:
    if type(left) is not type(right) and Reference not in (type(left), type(right)):
        raise UndefinedError
    return bool(left == right)


def _add(left: Any, right: Any) -> Any:
    kind = type(left)
    if kind is not type(right) or kind is bool:
        raise UndefinedError
    if kind is str:
        return chr(ord(left) + ord(right))
    if kind in (frozenset, Map):
        return kind(left | right)
    return Multiset(left + right) if kind is Multiset else bounded(left + right)


def _subtract(left: Any, right: Any) -> Any:
    kind = type(left)
    if kind is Map:
        return Map({key: value for key, value in left.items() if key not in right})
    if kind is not type(right) or kind is bool:
        raise UndefinedError
    if kind is str:
        return chr(ord(left) - ord(right))
    return Multiset(left - right) if kind is Multiset else left - right


def _multiply(left: Any, right: Any) -> Any:
    return (
        type(left)(left & right) if type(left) in (frozenset, Multiset) else bounded(left * right)
    )


def _divide(left: Any, right: Any) -> Any:
    return (left - left % abs(right)) // right if type(left) is int else bounded(left / right)


def _at_most(left: Any, right: Any) -> bool:
    if type(left) is not type(right) or type(left) is bool:
        raise UndefinedError
    return bool(right[: len(left)] == left if type(left) is tuple else left <= right)


OPERATORS: Mapping[str, Callable[[Any, Any], Any]] = {
    "<==>": _alike(operator.eq),
    "==": _equal,
    "!=": lambda left, right: not _equal(left, right),
    "<=": _at_most,
    "<": lambda left, right: _at_most(left, right) and left != right,
    ">=": lambda left, right: _at_most(right, left),
    ">": lambda left, right: _at_most(right, left) and left != right,
    "in": lambda left, right: left in _not_char(right),
    "!in": lambda left, right: left not in _not_char(right),
    "!!": lambda left, right: not left & right,
    "+": _add,
    "-": _subtract,
    "*": _alike(_multiply),
    "/": _alike(_divide),
    "%": _alike(lambda left, right: left % abs(right)),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda left, right: bounded(left << min(right, _MOST_BITS)),
    ">>": operator.rshift,
}
