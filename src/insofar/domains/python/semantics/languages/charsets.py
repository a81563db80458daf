"""Sets of characters as integers: bit n is code point n, and `~` is the complement.

Unicode facts are read from the running `re` and `str`, once and only when needed.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache

_PLANES = 17
EVERY = (1 << (_PLANES << 16)) - 1
ASCII = (1 << 128) - 1
_READABLE = (
    0x7FFFFFE << 96,  # a-z
    0x3FF << 48,  # 0-9
    (1 << 127) - (1 << 33),
    1 << 32,
    1 << 10,
    ASCII - 1,
    ~((1 << 161) - 1),
)


def span(first: int, last: int) -> int:
    return (2 << last) - (1 << first)


def of(chars: Iterable[str]) -> int:
    points = set(map(ord, chars))
    bits = bytearray(max(points, default=0) // 8 + 1)
    for point in points:
        bits[point >> 3] |= 1 << (point & 7)
    return int.from_bytes(bits, "little")


def example(chars: int) -> str:
    """One member of a set that is not empty, easy to read if there is such a one."""
    best = next((chars & liked for liked in _READABLE if chars & liked), chars)
    return chr((best & -best).bit_length() - 1)


def partition(sets: Iterable[int]) -> list[int]:
    """The coarsest split of all characters in which no class straddles one of the sets."""
    classes = [EVERY]
    for chars in set(sets):
        split = []
        for whole in classes:
            inside = whole & chars
            split += [inside, whole ^ inside] if inside and inside != whole else [whole]
        classes = split
    return sorted(classes)


@cache
def _every_char() -> str:
    units = bytearray(4 * (_PLANES << 16))
    units[0::4] = bytes(range(256)) * (_PLANES << 8)
    units[1::4] = b"".join(bytes([row]) * 256 for row in range(256)) * _PLANES
    units[2::4] = b"".join(bytes([plane]) * 65536 for plane in range(_PLANES))
    return units.decode("utf-32-le", "surrogatepass")


@cache
def category(escape: str, ascii_only: bool = False) -> int:
    r"""What `\d`, `\s`, `\w` or one of their opposites matches."""
    if escape.isupper():
        return ~category(escape.lower(), ascii_only)
    chars = "".join(map(chr, range(128))) if ascii_only else _every_char()
    return sum(
        span(run.start(), run.end() - 1)
        for run in re.finditer(escape + "+", chars, re.A * ascii_only)
    )


@cache
def passing(test: Callable[[str], bool]) -> int:
    if test is str.isalnum:
        return category(r"\w") & ~of("_")
    if test is str.isascii:
        return ASCII
    answers = bytes(map(test, _every_char()))
    return int(answers.translate(bytes.maketrans(b"\0\1", b"01"))[::-1], 2)


@cache
def cased() -> str:
    """Every character that a change of case alters or produces."""
    every = _every_char()
    found: set[str] = set()
    for start in range(0, len(every), 256):
        block = every[start : start + 256]
        if block.lower() != block or block.upper() != block:
            for char in block:
                if char.lower() != char or char.upper() != char:
                    found.update(char, char.lower(), char.upper())
    return "".join(sorted(found))


@cache
def cased_set() -> int:
    return of(cased())
