"""Regular languages over `str`, with the semantics of the running `re`."""

from .groups import group_language
from .queries import contains, is_empty, is_exact, outcomes
from .terms import (
    CHAR_TESTS,
    AllOf,
    AnyOf,
    CharTest,
    EachChar,
    Language,
    Lowered,
    Not,
    OneOf,
    Pattern,
    Replaced,
    Stripped,
    Uppered,
)

__all__ = [
    "CHAR_TESTS",
    "AllOf",
    "AnyOf",
    "CharTest",
    "EachChar",
    "Language",
    "Lowered",
    "Not",
    "OneOf",
    "Pattern",
    "Replaced",
    "Stripped",
    "Uppered",
    "contains",
    "group_language",
    "is_empty",
    "is_exact",
    "outcomes",
]
