"""Names for sets of strings. Building one costs nothing; the work is done when it is queried."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

CHAR_TESTS = frozenset(
    {"isalnum", "isalpha", "isascii", "isdecimal", "isdigit"}
    | {"isidentifier", "isnumeric", "isprintable", "isspace"}
)


@dataclass(frozen=True)
class Pattern:
    """The strings for which `re.<mode>(source, string, flags)` succeeds."""

    source: str
    flags: int = 0
    mode: Literal["fullmatch", "match", "search"] = "fullmatch"

    def __repr__(self) -> str:
        return f"Pattern({self.source!a}, {int(self.flags)}, {self.mode!a})"


@dataclass(frozen=True)
class OneOf:
    texts: frozenset[str]

    def __repr__(self) -> str:
        return f"OneOf({sorted(self.texts)!a})"


@dataclass(frozen=True)
class Not:
    language: Language


@dataclass(frozen=True)
class AllOf:
    """With no parts, every string."""

    parts: tuple[Language, ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple[Language, ...]


@dataclass(frozen=True)
class EachChar:
    """The strings, the empty one too, whose every character is by itself in the language."""

    language: Language


@dataclass(frozen=True)
class CharTest:
    """The strings for which this method of `str`, one of `CHAR_TESTS`, returns true."""

    method: str

    def __post_init__(self) -> None:
        if self.method not in CHAR_TESTS:
            raise ValueError(f"no language is known for str.{self.method}")


@dataclass(frozen=True)
class Stripped:
    """The strings whose `strip`, `lstrip` or `rstrip` is in the language."""

    language: Language
    chars: str | None = None
    side: Literal["both", "left", "right"] = "both"


@dataclass(frozen=True)
class Lowered:
    """The strings whose `lower()` is in the language."""

    language: Language


@dataclass(frozen=True)
class Uppered:
    """The strings whose `upper()` is in the language."""

    language: Language


@dataclass(frozen=True)
class Replaced:
    """The strings whose `replace(char, replacement)` is in the language. `char` may be longer."""

    language: Language
    char: str
    replacement: str


Language: TypeAlias = (
    Pattern
    | OneOf
    | Not
    | AllOf
    | AnyOf
    | EachChar
    | CharTest
    | Stripped
    | Lowered
    | Uppered
    | Replaced
)
