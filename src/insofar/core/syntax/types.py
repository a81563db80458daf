"""Types, and the look-ahead that tells `f<T>(x)` from comparisons."""

from __future__ import annotations

import re

from insofar.core.syntax.cursor import Cursor
from insofar.core.syntax.tree import Node

_PLAIN = re.compile(r"bool|char|int|nat|real|ORDINAL|string|object\??|bv\d+")
_GENERIC = re.compile(r"i?set|multiset|seq|i?map|array\d*\??")
_ARROWS = ("->", "-->", "~>")
# Dafny's look-ahead does not take these for names, though its parser does.
_NOT_TYPE_NAMES = ("older", "opaque", "hide", "reveal", "locals")
_AFTER_TYPE_ARGUMENTS = frozenset(
    """
    <==> ==> <== && || . ( [ { @ ) ] } , ; then else case == != as is => by in < > decreases
    modifies reads requires ensures invariant witness function predicate least greatest inductive
    twostate lemma copredicate ghost static import export class trait datatype codatatype var const
    newtype type iterator method colemma constructor
    """.split()  # noqa: SIM905
) | {""}


class TypeParser(Cursor):
    def type(self, in_expression: bool = False) -> Node:
        mark = self.mark()
        word, kind = self.token.text, self.token.kind
        if word == "(":
            self.enclosed("(", ")", "argument", self._tuple_component)
            node = self.finish(mark, "tuple-type")
        elif kind == "keyword" and _PLAIN.fullmatch(word):
            node = self.leaf("type-name")
        elif kind == "name" or (kind == "keyword" and _GENERIC.fullmatch(word)):
            name = self.take()
            self.type_arguments("argument", in_expression)
            while kind == "name" and self.accept("."):
                name += "." + self.name("int")
                self.type_arguments("argument", in_expression)
            node = self.finish(mark, "type-name", name)
        else:
            raise self.expected("a type")
        if arrow := self.accept(*_ARROWS):
            node.role = "from"
            self.type().role = "to"
            return self.finish(mark, "arrow-type", arrow)
        return node

    def type_arguments(self, role: str, in_expression: bool) -> None:
        after = self._after_types(0, "<", ">")
        if after and (not in_expression or self.peek(after).text in _AFTER_TYPE_ARGUMENTS):
            self.enclosed("<", ">", role, self.type)

    def optional_type(self) -> None:
        if self.accept(":"):
            self.type().role = "type"

    def _tuple_component(self) -> Node:
        self.accept("ghost")
        return self.type()

    def _after_types(self, ahead: int, opening: str, closing: str) -> int:
        """How far ahead a list of types ends, or 0 if none starts there."""
        if self.peek(ahead).text != opening:
            return 0
        while True:
            ahead = self._after_type(ahead + 1 + (self.peek(ahead + 1).text == "ghost"))
            if not ahead or self.peek(ahead).text not in (",", closing):
                return 0
            if self.peek(ahead).text == closing:
                return ahead + 1

    def _after_type(self, ahead: int) -> int:
        ahead = self._after_simple_type(ahead)
        while ahead and self.peek(ahead).text in _ARROWS:
            ahead = self._after_simple_type(ahead + 1)
        return ahead

    def _after_simple_type(self, ahead: int) -> int:
        token = self.peek(ahead)
        if token.text == "(":
            empty = self.peek(ahead + 1).text == ")"
            return ahead + 2 if empty else self._after_types(ahead, "(", ")")
        if token.text == "field" or (token.kind == "keyword" and _PLAIN.fullmatch(token.text)):
            return ahead + 1
        named = token.kind == "name" and token.text not in _NOT_TYPE_NAMES
        if not named and not (token.kind == "keyword" and _GENERIC.fullmatch(token.text)):
            return 0
        while True:
            ahead += 1
            if self.peek(ahead).text == "<":
                ahead = self._after_types(ahead, "<", ">")
            if not ahead or not named or self.peek(ahead).text != ".":
                return ahead
            ahead += 1
            if self.peek(ahead).kind != "name":
                return 0
