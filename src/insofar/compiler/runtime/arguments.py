"""Converters: each checks a caller's value against a Dafny type, and gives a private copy."""

from __future__ import annotations

import math
import numbers
from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from fractions import Fraction
from typing import Any

from insofar.compiler.runtime.values import _frozen

_Converter = Callable[[Any], Any]


class PreconditionError(ValueError):
    """The arguments are not ones that the proof covers."""


def _argument(name: str, value: Any, convert: _Converter) -> Any:
    try:
        return convert(value)
    except PreconditionError as error:
        raise PreconditionError(f"{name}: {error}") from None


def _mismatch(value: Any, expected: str) -> PreconditionError:
    return PreconditionError(f"expected {expected}, not {type(value).__name__}")


def _any(value: Any) -> Any:
    return value


def _int(value: Any) -> int:
    if type(value) is int:
        return value
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise _mismatch(value, "an int")
    return int(value)


def _nat(value: Any) -> int:
    if (number := _int(value)) < 0:
        raise PreconditionError("a nat cannot be negative")
    return number


def _bool(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _mismatch(value, "a bool")
    return value


def _real(value: Any) -> Fraction:
    """A float counts as the decimal that it prints as."""
    if isinstance(value, float) and math.isfinite(value):
        return Fraction(repr(float(value)))
    if isinstance(value, bool) or not isinstance(value, numbers.Rational):
        raise _mismatch(value, "a finite number")
    return Fraction(int(value.numerator), int(value.denominator))


def _string(value: Any) -> str:
    if not isinstance(value, str):
        raise _mismatch(value, "a str")
    if not value.isascii() and any("\ud800" <= each <= "\udfff" for each in value):
        raise PreconditionError("a surrogate is not a char")
    return value


def _char(value: Any) -> str:
    if len(text := _string(value)) != 1:
        raise PreconditionError(f"expected one character, not {len(text)}")
    return text


def _bits(width: int) -> _Converter:
    return _where(_int, lambda number: number >> width == 0, f"bv{width}")


def _where(base: _Converter, holds: Callable[[Any], bool], name: str) -> _Converter:
    def convert(value: Any) -> Any:
        if not holds(value := base(value)):
            raise PreconditionError(f"a value is outside the type {name}")
        return value

    return convert


def _nullable(base: _Converter) -> _Converter:
    return lambda value: None if value is None else base(value)


def _items(values: Any, item: _Converter) -> list[Any]:
    whole = item in (_int, _nat) and set(map(type, values)) <= {int}
    if item is _any or (whole and (item is _int or min(values, default=0) >= 0)):
        return list(values)
    return [item(each) for each in values]


def _seq(item: _Converter) -> _Converter:
    def convert(value: Any) -> Any:
        if isinstance(value, str) or not isinstance(value, Sequence):
            raise _mismatch(value, "a list")
        return _items(value, item)

    return convert


def _array(item: _Converter, rank: int = 1) -> _Converter:
    """The caller's own list, since the code may change it."""

    def convert(value: Any) -> Any:
        rows = [value]
        for axis in range(rank):
            rows = [row for outer in rows for row in outer] if axis else rows
            for row in rows:
                if not isinstance(row, list):
                    raise _mismatch(row, "a list")
            if len(set(map(len, rows))) > 1 or len(set(map(id, rows))) < len(rows):
                raise PreconditionError("an array's rows must be separate lists of one length")
        for row in rows:
            row[:] = _items(row, item)
        return value

    return convert


def _set(item: _Converter) -> _Converter:
    def convert(value: Any) -> Any:
        if not isinstance(value, Set):
            raise _mismatch(value, "a set")
        return set(map(_frozen, _items(value, item)))

    return convert


def _map(key: _Converter, item: _Converter) -> _Converter:
    def convert(value: Any) -> Any:
        if not isinstance(value, Mapping):
            raise _mismatch(value, "a dict")
        keys = map(_frozen, _items(value.keys(), key))
        return dict(zip(keys, _items(value.values(), item), strict=True))

    return convert


def _multiset(item: _Converter) -> _Converter:
    return lambda value: +Counter(_map(item, _nat)(value))


def _tuple(*items: _Converter) -> _Converter:
    def convert(value: Any) -> Any:
        if not isinstance(value, tuple) or len(value) != len(items):
            raise _mismatch(value, f"a tuple of {len(items)}")
        return tuple([item(each) for item, each in zip(items, value, strict=True)])

    return convert


def _function(*parts: _Converter) -> _Converter:
    """The last part is for the result."""

    def convert(value: Any) -> Any:
        if not callable(value):
            raise _mismatch(value, "a function")
        return lambda *given: parts[-1](value(*_tuple(*parts[:-1])(given)))

    return convert
