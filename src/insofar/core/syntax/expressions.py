"""Operators, atoms and suffixes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from insofar.core.syntax.tokens import Token
from insofar.core.syntax.tree import Node
from insofar.core.syntax.types import TypeParser

_LEVELS = (
    ("<==>",),
    ("==>", "<=="),
    ("&&", "||"),
    ("==", "!=", "<", "<=", ">", ">=", "in", "!in", "!"),
    ("<<", ">>"),
    ("+", "-"),
    ("*", "/", "%"),
    ("&", "|", "^"),
    ("as", "is"),
)
_LEVEL_OF = {operator: level for level, group in enumerate(_LEVELS) for operator in group}
_LOGIC, _RELATION, _BITWISE = _LEVEL_OF["&&"], _LEVEL_OF["=="], _LEVEL_OF["&"]
_BUILTINS = ("old", "fresh", "unchanged", "allocated", "assigned")
_WORD_LITERALS = {"true": "bool", "false": "bool", "null": "null"}


class Allowed(NamedTuple):
    """What may go on at this place, where elsewhere it would end the expression."""

    lemma_call: bool = True
    lambdas: bool = True
    bitwise: bool = True


ENCLOSED = Allowed()
IN_STATEMENT = Allowed(lemma_call=False)
IN_CLAUSE = Allowed(lemma_call=False, lambdas=False)


def is_identifier(token: Token) -> bool:
    """As Dafny's look-ahead has it, which leaves out two names."""
    return token.kind == "name" and token.text not in ("hide", "reveal")


class ExpressionParser(TypeParser, ABC):
    @abstractmethod
    def endless(self, allowed: Allowed) -> Node | None:
        """An expression that reaches as far right as it can, if one starts here."""

    def expression(self, allowed: Allowed = ENCLOSED, decreases_to: bool = True) -> Node:
        mark = self.mark()
        node = self._operators(0, allowed)
        if decreases_to and self._accept_decreases_to():
            node.role = self._operators(0, allowed).role = "item"
            node = self.finish(mark, "decreases-to")
        if allowed.lemma_call and node.kind == "call" and self.accept(";"):
            node.role = "value"
            self.finish(mark, "call-statement").role = "statement"
            self.expression(allowed._replace(bitwise=True)).role = "body"
            return self.finish(mark, "statement-expression")
        return node

    def frame(self, allowed: Allowed = IN_CLAUSE) -> Node:
        if self.at("*"):
            return self.leaf("wildcard")
        mark = self.mark()
        if not self.at("`"):
            node = self.expression(allowed)
            if not self.at("`"):
                return node
            node.role = "target"
        self.take()
        return self.finish(mark, "frame", self.name("int"))

    def attributes(self) -> None:
        while self.at("{:"):
            mark = self.mark()
            self.take()
            name = self.name("keyword")
            if not self.at("}"):
                self.separated("item", self.expression)
            self.expect("}")
            self.finish(mark, "attribute", name).role = "attribute"

    def literal(self) -> Node | None:
        mark, token = self.mark(), self.token
        if token.kind == "int" and self.peek().text == "." and not token.text.startswith("0x"):
            return self.finish(mark, "real", self.take() + self.take())
        if token.text == "." and self.peek().kind in ("int", "real"):
            return self.finish(mark, "real", self.take() + self.take())
        if token.kind in ("int", "real", "char", "string"):
            return self.leaf(token.kind)
        return self.leaf(_WORD_LITERALS[token.text]) if token.text in _WORD_LITERALS else None

    def argument(self, decreases_to: bool = True) -> Node:
        if self.token.kind in ("name", "int") and self.peek().text == ":=":
            mark, name = self.mark(), self.take()
            self.take()
            self.expression(ENCLOSED, decreases_to).role = "operand"
            return self.finish(mark, "named", name)
        return self.expression(ENCLOSED, decreases_to)

    def suffixed(self) -> Node:
        mark = self.mark()
        node = self._atom()
        while True:
            if self.at("(") or self._at_labelled_call():
                node.role = "callee"
                if self.accept("@"):
                    self.name("int")
                self.enclosed("(", ")", "argument", self.argument)
                node = self.finish(mark, "call")
            elif self.at("["):
                node.role = "target"
                node = self.finish(mark, self._subscript())
            elif self.at("."):
                node.role = "target"
                node = self._dot(mark)
            else:
                return node

    def _operators(self, lowest: int, allowed: Allowed) -> Node:
        mark = self.mark()
        if lowest <= _LOGIC and self.accept("&&", "||"):
            node = self._operators(_RELATION, allowed)
            if not self.at("&&", "||"):
                node.role = "operand"
                node = self.finish(mark, "paren")
        else:
            node = self._unary(allowed)
        while (level := self._next_level(allowed)) >= lowest:
            if level == _RELATION:
                node = self._relations(mark, node, allowed)
                continue
            operator = self.take()
            if operator in ("as", "is"):
                node.role = "operand"
                self.type(in_expression=True).role = "type"
                node = self.finish(mark, "cast", operator)
                continue
            if operator in "<>":
                operator += self.take()
            node.role = "left"
            self._operators(level + (operator != "==>"), allowed).role = "right"
            node = self.finish(mark, "binary", operator)
        return node

    def _next_level(self, allowed: Allowed) -> int:
        word = self.token.text
        if word in ("<", ">") and self.at_adjacent(word, word):
            word += word
        level = _LEVEL_OF.get(word, -1)
        return -1 if level == _BITWISE and not allowed.bitwise else level

    def _relations(self, mark: int, first: Node, allowed: Allowed) -> Node:
        operators, operands = [], [first]
        while self._next_level(allowed) == _RELATION:
            operator = self.take()
            if operator == "!":
                operator += self.expect("!")
            operators.append(operator + self.prefix_depth())
            operands.append(self._operators(_RELATION + 1, allowed))
        if len(operators) == 1:
            first.role, operands[1].role = "left", "right"
            return self.finish(mark, "binary", operators[0])
        for operand in operands:
            operand.role = "operand"
        return self.finish(mark, "chain", " ".join(operators))

    def prefix_depth(self) -> str:
        """The `#[k]` of prefix equalities and prefix calls."""
        if not self.accept("#"):
            return ""
        self.type_arguments("type_argument", in_expression=False)
        self.enclosed("[", "]", "depth", self.expression)
        return "#"

    def _unary(self, allowed: Allowed) -> Node:
        mark = self.mark()
        if operator := self.accept("-", "!"):
            self._unary(allowed).role = "operand"
            return self.finish(mark, "unary", operator)
        return self.endless(allowed) or self.suffixed()

    def _atom(self) -> Node:
        mark = self.mark()
        if self.token.kind == "name":
            name = self.take()
            self.type_arguments("type_argument", in_expression=True)
            return self.finish(mark, "name", name + self.prefix_depth())
        if found := self.literal():
            return found
        if self.at("this", "..."):
            return self.leaf("this" if self.at("this") else "ellipsis")
        if self.at("("):
            return self._parenthesis()
        if self.accept("|"):
            self.expression(Allowed(bitwise=False)).role = "operand"
            self.expect("|")
            return self.finish(mark, "size")
        if word := self.accept(*_BUILTINS):
            if self.accept("@"):
                self.name("int")
            read = self.frame if word == "unchanged" else self.expression
            self.enclosed("(", ")", "item", read)
            return self.finish(mark, "builtin", word)
        return self._display()

    def _display(self) -> Node:
        mark = self.mark()
        if self.at("["):
            self.enclosed("[", "]", "item", self.expression)
            return self.finish(mark, "seq-display")
        if self.accept("seq"):
            self.type_arguments("type_argument", in_expression=False)
            self.expect("(")
            self.expression().role = "size"
            self.expect(",")
            self.expression().role = "initializer"
            self.expect(")")
            return self.finish(mark, "seq-init")
        if word := self.accept("map", "imap"):
            self.enclosed("[", "]", "item", self._maplet)
            return self.finish(mark, "map-display", word)
        word = self.accept("iset", "multiset")
        if word == "multiset" and self.accept("("):
            self.expression().role = "operand"
            self.expect(")")
            return self.finish(mark, "multiset-of")
        if not self.at("{"):
            raise self.expected("an expression")
        self.enclosed("{", "}", "item", self.expression)
        return self.finish(mark, "set-display", word or "set")

    def _maplet(self) -> Node:
        self.expression().role = "key"
        self.expect(":=")
        return self.expression()

    def _parenthesis(self) -> Node:
        mark = self.mark()
        self.take()
        items: list[Node] = []
        ghost = False
        while not self.at(")", "decreases", "nonincreases") and (not items or self.expect(",")):
            if self.at("ghost") and self.peek().text != "var":
                ghost = bool(self.take())
            items.append(self.argument(decreases_to=False))
        kind = "paren" if len(items) == 1 and not ghost else "tuple"
        if self._accept_decreases_to():
            kind = "decreases-to"
            if not self.at(")"):
                self.separated("item", lambda: self.expression(IN_CLAUSE))
        for item in items:
            item.role = "operand" if kind == "paren" else "item"
        self.expect(")")
        return self.finish(mark, kind)

    def _accept_decreases_to(self) -> bool:
        if self.at("decreases", "nonincreases") and self.peek().text == "to":
            return bool(self.take() + self.take())
        return False

    def _at_labelled_call(self) -> bool:
        return self.at("@") and self.tokens[self.index - 1].end == self.token.start

    def _dot(self, mark: int) -> Node:
        self.take()
        if self.at("("):
            self.enclosed("(", ")", "argument", self.argument)
            return self.finish(mark, "datatype-update")
        # The two members of `pair.0.1` come as one token, and stay one node.
        name = self.accept("requires", "reads") or self.name("int", "real")
        self.type_arguments("type_argument", in_expression=True)
        return self.finish(mark, "member", name + self.prefix_depth())

    def _subscript(self) -> str:
        self.take()
        first = None if self.at("..") else self.expression()
        kind = "index"
        if first:
            first.role = "low" if self.at("..") else "index"
        if self.accept(".."):
            kind = "slice"
            if not self.at("]"):
                self.expression().role = "high"
        elif self.accept(":="):
            kind = "update"
            self.expression().role = "item"
        elif self.accept(","):
            self.separated("index", self.expression)
        else:
            while self.accept(":"):
                kind = "split"
                if not self.at("]"):
                    self.expression().role = "index"
        self.expect("]")
        return kind
