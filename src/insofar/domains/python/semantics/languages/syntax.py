"""A pattern as `re` parses it, in a typed tree with the flags pushed down to the leaves."""

from __future__ import annotations

import importlib
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeAlias

from . import charsets

MAX_DEPTH = 60

_parser = importlib.import_module("re._parser")
_CATEGORIES = {
    f"CATEGORY_{negation}{name}": "\\" + (letter.upper() if negation else letter)
    for name, letter in (("DIGIT", "d"), ("SPACE", "s"), ("WORD", "w"))
    for negation in ("", "NOT_")
}


class UnreadableError(Exception):
    """The pattern does not compile, or is beyond what the analysis at hand can treat."""


@dataclass(frozen=True)
class Chars:
    """One character out of a set. An item is a range of code points or a category's escape."""

    items: tuple[tuple[int, int] | str, ...]
    negated: bool = False
    ignore_case: bool = False
    ascii_only: bool = False

    @cached_property
    def source(self) -> str:
        """A pattern for this set that needs no flags."""
        if not self.items:
            return r"[\s\S]" if self.negated else r"[^\s\S]"
        body = "".join(item if isinstance(item, str) else _range(*item) for item in self.items)
        flags = "a" * self.ascii_only + "i" * self.ignore_case
        source = f"[{'^' * self.negated}{body}]"
        return f"(?{flags}:{source})" if flags else source

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def holds(self, char: str) -> bool:
        return self._compiled.match(char) is not None

    @cached_property
    def members(self) -> int:
        members = 0
        for item in self.items:
            if isinstance(item, str):
                members |= charsets.category(item, self.ascii_only)
            else:
                members |= charsets.span(*item)
        if self.negated:
            members = ~members
        if self.ignore_case:
            members &= ~charsets.cased_set()
            members |= charsets.of(filter(self._compiled.match, charsets.cased()))
        return members


@dataclass(frozen=True)
class Anchor:
    """`$` is "end" or, under MULTILINE, "line-end". Boundaries carry their word characters."""

    kind: Literal["start", "line-start", "end", "line-end", "very-end", "boundary", "inside"]
    word: Chars | None = None


@dataclass(frozen=True)
class Sequence:
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Choice:
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Repeat:
    body: Node
    least: int
    most: int | None
    greedy: bool = True


@dataclass(frozen=True)
class Group:
    body: Node
    number: int


@dataclass(frozen=True)
class Look:
    """`behind` is the width of a look-behind, and None for a look-ahead."""

    body: Node
    positive: bool
    behind: int | None


@dataclass(frozen=True)
class Atomic:
    body: Node


@dataclass(frozen=True)
class Backreference:
    number: int
    ignore_case: bool


@dataclass(frozen=True)
class Conditional:
    """`parts` are what to match if the group has matched, and if it has not."""

    number: int
    parts: tuple[Node, Node]


Node: TypeAlias = (
    Chars
    | Anchor
    | Sequence
    | Choice
    | Repeat
    | Group
    | Look
    | Atomic
    | Backreference
    | Conditional
)

ANY = Chars((), negated=True)
NEWLINE = Chars(((10, 10),))


@dataclass(frozen=True)
class Parsed:
    """`switches_alphabet` is set by a group such as `(?a:...)`."""

    root: Node
    names: dict[str, int]
    switches_alphabet: bool


@lru_cache(maxsize=4096)
def parse(source: str, flags: int) -> Parsed:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(source, flags & ~re.DEBUG)
            tree = _parser.parse(source, flags & ~re.DEBUG)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise UnreadableError(str(error)) from error
    converter = _Converter()
    root = converter.sequence(tree, tree.state.flags, 0)
    return Parsed(root, dict(tree.state.groupdict), converter.switches_alphabet)


def walk(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node, Sequence | Choice | Conditional):
        for part in node.parts:
            yield from walk(part)
    elif isinstance(node, Repeat | Group | Look | Atomic):
        yield from walk(node.body)


def anchor_holds(anchor: Anchor, before: str, after: str) -> bool:
    """Between two characters, "" standing for an edge. "end" also needs `after` to be the last."""
    if anchor.word is not None:
        if not before and not after:
            return anchor.kind == "inside" and re.match(r"\B", "") is not None
        differ = anchor.word.holds(before) != anchor.word.holds(after)
        return differ == (anchor.kind == "boundary")
    if anchor.kind in ("start", "line-start"):
        return not before or (anchor.kind == "line-start" and before == "\n")
    return not after or (anchor.kind != "very-end" and after == "\n")


def _range(first: int, last: int) -> str:
    ends = [chr(point) for point in sorted({first, last})]
    return "-".join(c if c.isascii() and c.isalnum() else f"\\U{ord(c):08x}" for c in ends)


@lru_cache(maxsize=4096)
def _chars(items: tuple[tuple[int, int] | str, ...], negated: bool, flags: int) -> Chars:
    return Chars(items, negated, bool(flags & re.IGNORECASE), bool(flags & re.ASCII))


class _Converter:
    def __init__(self) -> None:
        self.switches_alphabet = False

    def sequence(self, items: Any, flags: int, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise UnreadableError(f"groups are nested more than {MAX_DEPTH} deep")
        parts = tuple(self._item(str(op), value, flags, depth + 1) for op, value in items)
        return parts[0] if len(parts) == 1 else Sequence(parts)

    def _item(self, op: str, value: Any, flags: int, depth: int) -> Node:
        def inner(items: Any) -> Node:
            return self.sequence(items, flags, depth)

        match op:
            case "LITERAL" | "NOT_LITERAL":
                return _chars(((value, value),), op == "NOT_LITERAL", flags)
            case "ANY":
                return ANY if flags & re.DOTALL else _chars(NEWLINE.items, True, 0)
            case "IN":
                return _char_class(value, flags)
            case "AT":
                return _anchor(str(value), flags)
            case "FAILURE":
                return Chars(())
            case "BRANCH":
                return Choice(tuple(map(inner, value[1])))
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                most = None if value[1] == _parser.MAXREPEAT else value[1]
                repeat = Repeat(inner(value[2]), value[0], most, op != "MIN_REPEAT")
                return Atomic(repeat) if op == "POSSESSIVE_REPEAT" else repeat
            case "SUBPATTERN":
                number, added, removed, items = value
                if added & _parser.TYPE_FLAGS:
                    self.switches_alphabet = True
                    flags &= ~_parser.TYPE_FLAGS
                body = self.sequence(items, (flags | added) & ~removed, depth)
                return body if number is None else Group(body, number)
            case "ASSERT" | "ASSERT_NOT":
                behind = value[1].getwidth()[0] if value[0] < 0 else None
                return Look(inner(value[1]), op == "ASSERT", behind)
            case "ATOMIC_GROUP":
                return Atomic(inner(value))
            case "GROUPREF":
                return Backreference(value, bool(flags & re.IGNORECASE))
            case "GROUPREF_EXISTS":
                return Conditional(value[0], (inner(value[1]), inner(value[2] or ())))
        raise UnreadableError(f"unknown construct {op}")


def _char_class(members: Any, flags: int) -> Chars:
    items: list[tuple[int, int] | str] = []
    negated = False
    for op, value in members:
        match str(op):
            case "NEGATE":
                negated = True
            case "LITERAL":
                items.append((value, value))
            case "RANGE":
                items.append(value)
            case "CATEGORY":
                items.append(_CATEGORIES[str(value)])
            case _:
                raise UnreadableError(f"unknown construct {op}")
    # `re` folds an upper-case letter past the BMP differently alone and inside a class.
    if flags & re.IGNORECASE and any(not isinstance(i, str) and i[1] > 0xFFFF for i in items):
        raise UnreadableError("a class folds the case of characters past U+FFFF")
    return _chars(tuple(items), negated, flags)


def _anchor(name: str, flags: int) -> Anchor:
    match name:
        case "AT_BEGINNING":
            return Anchor("line-start" if flags & re.MULTILINE else "start")
        case "AT_BEGINNING_STRING":
            return Anchor("start")
        case "AT_END":
            return Anchor("line-end" if flags & re.MULTILINE else "end")
        case "AT_END_STRING":
            return Anchor("very-end")
    word = _chars((r"\w",), False, flags & re.ASCII)
    return Anchor("boundary" if name == "AT_BOUNDARY" else "inside", word)
