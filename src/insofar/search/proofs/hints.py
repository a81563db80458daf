"""Proof hints, and how they are written into a text. Nothing of the text is removed or moved."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from insofar.core.syntax import Node, Token

Spot: TypeAlias = Literal["clause", "before", "after", "start", "end", "attribute", "prefix"]
_KEYWORDS = (
    "method",
    "lemma",
    "function",
    "predicate",
    "constructor",
    "iterator",
    "colemma",
    "copredicate",
)
_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\n]*)?\r?\n")


@dataclass(frozen=True)
class Hint:
    """`start` and `end` are inside a block, and a `prefix` goes before an expression.

    Hints at one spot are written in the order of `rank`. Tabs in `text` stand for indentation.
    """

    spot: Spot
    node: Node
    text: str
    rank: float = field(default=0, compare=False)

    @property
    def is_invariant(self) -> bool:
        return self.spot == "clause" and self.text.startswith("invariant")


@dataclass(frozen=True)
class Written:
    text: str
    spans: dict[Hint, range]
    # Where each insertion goes in the original, and its length.
    insertions: list[tuple[int, int]]

    def hint_at(self, offset: int) -> Hint | None:
        return next((hint for hint, span in self.spans.items() if offset in span), None)

    def forward(self, original: int) -> int:
        return original + sum(length for at, length in self.insertions if at <= original)

    def backward(self, offset: int) -> int:
        for at, length in self.insertions:
            if offset < at + length:
                return min(offset, at)
            offset -= length
        return offset


def name_offset(member: Node) -> int:
    """Where Dafny says that a declaration is."""
    tokens = [part for part in member.parts if isinstance(part, Token)]
    named = (token for token in tokens if token.text in (member.value, "constructor"))
    return max((token.start for token in named), default=member.start)


class Layout:
    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        steps = re.search(r"^([ \t]*)\S.*\{\s*\n\1([ \t]+)\S", text, re.MULTILINE)
        self._step = steps[2] if steps else "  "

    def write(self, hints: Iterable[Hint]) -> Written:
        groups: dict[tuple[Spot, Node], list[Hint]] = defaultdict(list)
        for hint in sorted(dict.fromkeys(hints), key=lambda hint: hint.rank):
            groups[hint.spot, hint.node].append(hint)
        order = {"start": 0, "after": 1, "before": 2, "end": 3}
        placed = [(*self._place(*spot), group) for spot, group in groups.items()]
        placed.sort(
            key=lambda each: (each[0], order.get(each[-1][0].spot, 4), each[-1][0].node.start)
        )
        text, spans, insertions, copied = "", {}, [], 0
        for offset, opening, closing, tail, group in placed:
            text += self._text[copied:offset]
            copied, length = offset, len(text)
            for hint in group:
                indent = opening.rpartition("\n")[2] if "\n" in opening + closing else ""
                body = hint.text.replace("\t", self._step).replace("\n", self._newline + indent)
                text += opening
                spans[hint] = range(len(text), len(text) + len(body) + 1)
                text += body + closing
            text += tail
            insertions.append((offset, len(text) - length))
        return Written(text + self._text[copied:], spans, insertions)

    def _place(self, spot: Spot, node: Node) -> tuple[int, str, str, str]:
        """The offset, what goes before and after each hint, and what goes after them all."""
        indent, newline = self._indent(node.start), self._newline
        if spot == "attribute":
            words = (part for part in node.parts if isinstance(part, Token))
            return next(word for word in words if word.text in _KEYWORDS).end, " ", "", ""
        if spot == "clause":
            return self._clause_place(node, indent)
        if spot in ("before", "prefix"):
            line = self._line_start(node.start)
            return (node.start, "", " ", "") if line is None else (line, indent, newline, "")
        if spot == "after":
            rest = _REST_OF_LINE.match(self._text, node.end)
            return (rest.end(), indent, newline, "") if rest else (node.end, " ", "", "")
        inner = self._indent(node.children[0].start) if node.children else indent + self._step
        if spot == "start" and (rest := _REST_OF_LINE.match(self._text, node.start + 1)):
            return rest.end(), inner, newline, ""
        if spot == "end" and (line := self._line_start(node.end - 1)) is not None:
            return line, inner, newline, ""
        if node.children:
            return (node.start + 1, " ", "", "") if spot == "start" else (node.end - 1, "", " ", "")
        return node.start + 1, newline + inner, "", newline + indent

    def _clause_place(self, node: Node, indent: str) -> tuple[int, str, str, str]:
        parts = node.parts
        opens = (
            part.text == "{" if isinstance(part, Token) else part.role in ("body", "case")
            for part in parts
        )
        body = next((n for n, is_body in enumerate(opens) if is_body), len(parts))
        inner = indent + self._step
        if (clauses := node.all("clause")) and self._line_start(clauses[-1].start) is not None:
            inner = self._indent(clauses[-1].start)
        end = parts[body - 1].end
        if rest := _REST_OF_LINE.match(self._text, end):
            return rest.end(), inner, self._newline, ""
        # The space that was before the brace now ends its indentation.
        spaced = self._text.startswith(" ", end)
        return (
            end,
            self._newline + inner,
            "",
            self._newline + (indent.removesuffix(" ") if spaced else indent),
        )

    def _line_start(self, offset: int) -> int | None:
        """None unless only spaces come before the offset on its line."""
        start = self._text.rfind("\n", 0, offset) + 1
        return None if self._text[start:offset].strip(" \t") else start

    def _indent(self, offset: int) -> str:
        line = self._text[self._text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]
