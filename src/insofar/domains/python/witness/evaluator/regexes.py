"""Bounds the work of a match before `re` is let near it, and makes texts that a pattern accepts."""

from __future__ import annotations

import importlib
import re
import string
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from insofar.domains.python.witness.evaluator.values import GiveUp

_parser = importlib.import_module("re._parser")
_compiler = importlib.import_module("re._compiler")

MAX_PATTERN = 2_000
_MAX_PATHS = 2_000_000
_MAX_VISITS = 60_000
_CHARACTERS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_ALPHABET = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + "_-./ !@#$%&*+,:;=?\n"

# A node of CPython's own parse tree, or a tuple that starts with the name of a simpler kind.
Node = Any


@lru_cache(maxsize=256)
def _tree(pattern: str, flags: int) -> Node:
    if len(pattern) > MAX_PATTERN:
        raise GiveUp("a pattern is too long")
    parsed = _parser.parse(pattern, flags)
    return _simplify(parsed, parsed.state.flags)


def _simplify(nodes: Node, flags: int) -> Node:
    return [_simplify_node(kind, data, flags) for kind, data in nodes]


def _simplify_node(kind: Node, data: Node, flags: int) -> Node:
    if kind.name in _CHARACTERS:
        state = _parser.State()
        state.flags = flags
        test = _compiler.compile(_parser.SubPattern(state, [(kind, data)])).match
        return "character", test, chr(data) if kind.name == "LITERAL" else ""
    if kind.name.endswith("_REPEAT"):
        return "repeat", _simplify(data[2], flags), data[0], data[1]
    match kind.name:
        case "BRANCH":
            return "either", [_simplify(each, flags) for each in data[1]]
        case "SUBPATTERN":
            return "either", [_simplify(data[3], (flags | data[1]) & ~data[2])]
        case "ATOMIC_GROUP":
            return "either", [_simplify(data, flags)]
        case "GROUPREF_EXISTS":
            return "either", [_simplify(each or [], flags) for each in data[1:]]
        case "ASSERT" | "ASSERT_NOT":
            return "look", _simplify(data[1], flags), data[0] < 0, kind.name == "ASSERT"
    return (kind.name,)


class _Paths:
    """Counts every way of backtracking, by how many ways there are to reach each position."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.paths = self.visits = 0

    def follow(self, nodes: Node, ways: Counter[int]) -> Counter[int]:
        for node in nodes:
            self.count(ways)
            ways = self.step(node, ways) if ways else ways
        return ways

    def count(self, ways: Counter[int]) -> None:
        self.paths += ways.total()
        self.visits += len(ways) + 1
        if self.paths > _MAX_PATHS or self.visits > _MAX_VISITS:
            raise GiveUp("a match may be too slow")

    def step(self, node: Node, ways: Counter[int]) -> Counter[int]:
        match node:
            case "character", test, _:
                return Counter({at + 1: n for at, n in ways.items() if test(self.text, at)})
            case "either", options:
                return sum((self.follow(option, ways) for option in options), Counter())
            case "repeat", body, least, most:
                ends: Counter[int] = Counter()
                for turn in range(min(most, least + len(self.text) + 1) + 1):
                    self.count(ways)
                    if turn >= least:
                        ends.update(ways)
                    if not (ways := self.follow(body, ways)):
                        break
                return ends
            case "look", body, behind, _:
                self.follow(body, self.anywhere(ways) if behind else ways)
            case ("GROUPREF",):
                return self.anywhere(ways)
        return ways

    def anywhere(self, ways: Counter[int]) -> Counter[int]:
        return Counter(dict.fromkeys(range(len(self.text) + 1), ways.total()))


@lru_cache(maxsize=1024)
def matching_cost(pattern: str, flags: int, text: str, anchored: bool) -> int:
    """The steps to charge for a match. Gives up if the match could take long."""
    counter = _Paths(text)
    starts = Counter([0] if anchored else range(len(text) + 1))
    counter.follow(_tree(pattern, flags), starts)
    return counter.visits // 8 + counter.paths // 500


def members(pattern: str, flags: int = 0, filling: str = "") -> Iterator[str]:
    """Likely members: with `filling` in each repetition that takes it, and then the shortest."""
    try:
        tree = _tree(pattern, flags & ~re.LOCALE)
    except re.error:
        return
    shortest = _Writer(filling, -1)
    plain = shortest.write(tree)
    for slot in range(min(shortest.slots, 4)):
        yield _Writer(filling, slot).write(tree)
    yield plain


class _Writer:
    def __init__(self, filling: str, slot: int) -> None:
        self.filling = filling
        self.slot = slot
        self.slots = 0

    def write(self, nodes: Node) -> str:
        return "".join(map(self.write_node, nodes))[:MAX_PATTERN]

    def write_node(self, node: Node) -> str:
        match node:
            case "character", test, literal:
                return str(literal or next(filter(test, _ALPHABET), ""))
            case "either", options:
                return self.write(options[0])
            case "repeat", [("character", test, _)], least, most if self.fits(test, least, most):
                self.slots += 1
                if self.slots - 1 == self.slot:
                    return self.filling
        if node[0] == "repeat" and node[2]:
            return self.write(node[1]) * int(min(node[2], 256))
        return ""

    def fits(self, test: Callable[[str], object], least: int, most: int) -> bool:
        return max(least, 1) <= len(self.filling) <= most and all(map(test, self.filling))
