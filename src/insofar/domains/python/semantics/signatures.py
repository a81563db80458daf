"""One row of a library table, parsed. docs/library-tables.md gives the format."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Role:
    """What a call does with an argument.

    For `on["tls-verification"]` the name is "on" and `rule` is set. `choices` are the literals
    and dotted names (as `Dotted`) that follow the rule in `oneof[...]`.
    """

    name: str
    rule: str | None = None
    choices: tuple[object, ...] = ()


@dataclass(frozen=True)
class Dotted:
    """The canonical name of something in a library."""

    name: str


@dataclass(frozen=True)
class Result:
    """What a call returns: `list[str]` has the name "list" and one part; `a | b` is "union".

    `text` is the pattern of `str["..."]` and `bytes["..."]`, the parameter of `same[x]`,
    `item[x]`, `path[x]` and `like[x]`, or the class of an "instance". `value` is a "literal"'s.
    """

    name: str
    parts: tuple[Result, ...] = ()
    text: str | None = None
    value: object = None


@dataclass(frozen=True)
class Entry:
    """A function, method or constructor if it has `parameters`; if not, an attribute.

    `parameters` leaves out `self`. A default of `...` is not checked against the parameter's
    roles; a literal default is. `roles` is keyed by parameter name, and a settable attribute's
    is under "value".
    """

    name: str
    parameters: ast.arguments | None
    roles: dict[str, tuple[Role, ...]]
    result: Result
    breaks: str | None = None
    assumes: str | None = None
    stable: bool = False
    special: bool = False


@dataclass(frozen=True)
class LibraryClass:
    """A "value" never changes, so text made from a trusted one is trusted."""

    name: str
    bases: tuple[str, ...]
    kind: Literal["object", "value", "exception"]
    subclassable: bool = False
