"""Moves over tokens, and gathers what it has passed into nodes."""

from __future__ import annotations

from collections.abc import Callable

from insofar.core.syntax.tokens import DafnySyntaxError, Token, tokenize
from insofar.core.syntax.tree import Node

# Low enough for a recursive walk within Python's own limit.
DEEPEST_TREE = 200


class Cursor:
    def __init__(self, text: str) -> None:
        self.source = text
        self.tokens = tokenize(text)
        self.index = 0
        self._parts: list[Node | Token] = []

    @property
    def token(self) -> Token:
        return self.tokens[self.index]

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.index + ahead, len(self.tokens) - 1)]

    def at(self, *words: str) -> bool:
        return self.tokens[self.index].text in words

    def at_adjacent(self, first: str, second: str) -> bool:
        following = self.peek()
        return self.at(first) and following.text == second and following.start == self.token.end

    def take(self) -> str:
        token = self.token
        if token.kind == "end":
            raise self.expected("more")
        self._parts.append(token)
        self.index += 1
        return token.text

    def accept(self, *words: str) -> str:
        return self.take() if self.at(*words) else ""

    def expect(self, *words: str) -> str:
        if not self.at(*words):
            raise self.expected(" or ".join(f"`{word}`" for word in words))
        return self.take()

    def name(self, *other_kinds: str) -> str:
        if self.token.kind not in ("name", *other_kinds):
            raise self.expected("a name")
        return self.take()

    def mark(self) -> int:
        return len(self._parts)

    def finish(self, mark: int, kind: str, value: str = "") -> Node:
        """Makes one node of everything since the mark."""
        parts = tuple(self._parts[mark:])
        children = tuple(part for part in parts if isinstance(part, Node))
        height = 1 + max((child.height for child in children), default=0)
        if height > DEEPEST_TREE:
            raise self.too_deep()
        start, end = (parts[0].start, parts[-1].end) if parts else (0, 0)
        node = Node(kind, value, parts, children, start, end, height)
        self._parts[mark:] = [node]
        return node

    def leaf(self, kind: str) -> Node:
        return self.finish(self.mark(), kind, self.take())

    def separated(self, role: str, read: Callable[[], Node], separator: str = ",") -> None:
        read().role = role
        while self.accept(separator):
            read().role = role

    def enclosed(self, opening: str, closing: str, role: str, read: Callable[[], Node]) -> None:
        self.expect(opening)
        if not self.at(closing):
            self.separated(role, read)
        self.expect(closing)

    def expected(self, what: str) -> DafnySyntaxError:
        found = "the text ends" if self.token.kind == "end" else f"found `{self.token.text[:40]}`"
        return DafnySyntaxError(f"expected {what}, but {found}", self.source, self.token.start)

    def too_deep(self) -> DafnySyntaxError:
        message = f"the text is nested too deeply (the limit is about {DEEPEST_TREE // 2} levels)"
        return DafnySyntaxError(message, self.source, self.token.start)
