"""Printing, halting, and room for deep recursion."""

from __future__ import annotations

import contextlib
import decimal
import sys
import threading
from collections.abc import Iterable, Iterator
from fractions import Fraction

_DEPTH = 1_000_000
_LIMIT_LOCK = threading.Lock()
_SAVED_LIMITS: list[int] = []


class HaltError(Exception):
    """An `expect` statement failed."""


@contextlib.contextmanager
def _deep_recursion() -> Iterator[None]:
    """The limit is the whole process's, so the last call to end puts it back."""
    with _LIMIT_LOCK:
        _SAVED_LIMITS.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_DEPTH, _SAVED_LIMITS[0]))
    try:
        yield
    finally:
        with _LIMIT_LOCK:
            sys.setrecursionlimit(_SAVED_LIMITS.pop())


def _int_text(number: int) -> str:
    """`str` refuses a number of over 4,300 digits."""
    return str(decimal.Decimal(number))


def _real_text(number: Fraction) -> str:
    for places in range(1, number.denominator.bit_length() + 1):
        if 10**places % number.denominator == 0:
            digits = _int_text(int(abs(number) * 10**places)).zfill(places + 1)
            return f"{'-' * (number < 0)}{digits[:-places]}.{digits[-places:]}"
    return f"({_int_text(number.numerator)}.0 / {_int_text(number.denominator)}.0)"


def _char_text(character: str) -> str:
    escapes = {"\n": "n", "\r": "r", "\t": "t", "\0": "0", "'": "'", '"': '"', "\\": "\\"}
    return f"'\\{escapes[character]}'" if character in escapes else f"'{character}'"


def _listed(opening: str, texts: Iterable[str], closing: str) -> str:
    return opening + ", ".join(texts) + closing
