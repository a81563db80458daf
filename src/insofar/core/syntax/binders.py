"""Expressions that bind names or reach as far right as they can, and patterns."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable

from insofar.core.syntax.expressions import (
    ENCLOSED,
    IN_STATEMENT,
    Allowed,
    ExpressionParser,
    is_identifier,
)
from insofar.core.syntax.tree import Node

_STATEMENTS = ("assert", "assume", "expect", "calc")


class BinderParser(ExpressionParser):
    @abstractmethod
    def statement(self) -> Node: ...

    @abstractmethod
    def forall_tail(self, mark: int) -> Node: ...

    def endless(self, allowed: Allowed) -> Node | None:
        mark, word = self.mark(), self.token.text
        if allowed.lambdas and self._at_lambda():
            return self._lambda(allowed)
        if word == "if":
            return self._conditional(allowed)
        if word == "match":
            return self._match(allowed)
        if word in ("forall", "exists"):
            return self._quantifier(allowed._replace(bitwise=True))
        if word == "set" or (word == "iset" and self.peek().text != "{"):
            return self._set_comprehension(allowed)
        if word in ("map", "imap") and self.peek().text != "[":
            return self._map_comprehension(allowed)
        if word in ("var", "ghost", ":-"):
            return self._let(allowed)
        if word in (*_STATEMENTS, "reveal", "hide"):
            self.statement().role = "statement"
            self.expression(allowed).role = "body"
            return self.finish(mark, "statement-expression")
        return None

    def variable(self) -> Node:
        mark = self.mark()
        name = self.name()
        self.optional_type()
        return self.finish(mark, "variable", name)

    def quantified_variables(self, allowed: Allowed = ENCLOSED) -> None:
        while True:
            mark = self.mark()
            name = self.name()
            self.optional_type()
            if self.at_adjacent("<", "-"):
                self.take()
                self.take()
                self.expression(allowed._replace(bitwise=False)).role = "domain"
            self.attributes()
            if self.accept("|"):
                self.expression(allowed).role = "range"
            self.finish(mark, "variable", name).role = "variable"
            if not (is_identifier(self.peek()) and self.accept(",")):
                return

    def guard(self, allowed: Allowed = ENCLOSED) -> Node:
        if not (is_identifier(self.token) and self.peek().text in (":", ",", ":|", "{:")):
            return self.expression(allowed)
        mark = self.mark()
        self.separated("variable", self.variable)
        self.attributes()
        self.expect(":|")
        self.expression(allowed._replace(lemma_call=True)).role = "guard"
        return self.finish(mark, "binding-guard")

    def pattern(self) -> Node:
        mark = self.mark()
        leading = self.accept("|")
        node = self.single_pattern(self.pattern)
        if not leading and not self.at("|"):
            return node
        node.role = "pattern"
        while self.accept("|"):
            self.single_pattern(self.pattern).role = "pattern"
        return self.finish(mark, "or-pattern")

    def single_pattern(self, inner: Callable[[], Node] | None = None) -> Node:
        mark = self.mark()
        if self.at_pattern():
            name = "" if self.at("(") else self.take()
            self.enclosed("(", ")", "pattern", inner or self.single_pattern)
            return self.finish(mark, "pattern", name)
        if self.accept("-"):
            if not (number := self.literal()):
                raise self.expected("a number")
            number.role = "operand"
            return self.finish(mark, "unary", "-")
        return self.literal() or self.variable()

    def at_pattern(self) -> bool:
        return self.at("(") or (is_identifier(self.token) and self.peek().text == "(")

    def cases(self, read_head: Callable[[], None], read_body: Callable[[bool], None]) -> None:
        braced = bool(self.accept("{"))
        while self.at("case"):
            mark = self.mark()
            self.take()
            self.attributes()
            read_head()
            self.expect("=>")
            read_body(braced)
            self.finish(mark, "case").role = "case"
        if braced:
            self.expect("}")

    def case_pattern(self) -> None:
        self.pattern().role = "pattern"

    def _at_lambda(self) -> bool:
        ahead = 1
        if self.at("("):
            while self.peek(ahead).text != ")":
                if ahead > 1:
                    if self.peek(ahead).text != ",":
                        return False
                    ahead += 1
                if not is_identifier(self.peek(ahead)):
                    return False
                ahead += 1
                if self.peek(ahead).text == ":":
                    return True
            ahead += 1
        elif not is_identifier(self.token):
            return False
        return self.peek(ahead).text in ("=>", "reads", "requires")

    def _lambda(self, allowed: Allowed) -> Node:
        mark = self.mark()
        if self.at("("):
            self.enclosed("(", ")", "variable", self.variable)
        else:
            self.leaf("variable").role = "variable"
        inside = Allowed(lambdas=False)
        while self.at("reads", "requires"):
            clause, kind = self.mark(), self.take()
            if kind == "reads":
                self.attributes()
                self.separated("item", lambda: self.frame(inside))
                self.accept(";")
            else:
                self.expression(inside).role = "item"
            self.finish(clause, kind).role = "clause"
        self.expect("=>")
        self.expression(allowed._replace(lambdas=True)).role = "body"
        return self.finish(mark, "lambda")

    def _conditional(self, allowed: Allowed) -> Node:
        mark = self.mark()
        self.take()
        self.guard().role = "guard"
        self.expect("then")
        self.expression().role = "then"
        self.expect("else")
        self.expression(allowed).role = "else"
        return self.finish(mark, "conditional")

    def _match(self, allowed: Allowed) -> Node:
        def body(braced: bool) -> None:
            inside = Allowed(bitwise=allowed.bitwise) if braced else allowed
            self.expression(inside).role = "body"

        mark = self.mark()
        self.take()
        self.expression(allowed).role = "subject"
        self.cases(self.case_pattern, body)
        return self.finish(mark, "match-expression")

    def _quantifier(self, allowed: Allowed) -> Node:
        mark, word = self.mark(), self.take()
        self.quantified_variables()
        if word == "forall" and not self.at("::"):
            self.forall_tail(mark).role = "statement"
            self.expression(allowed).role = "body"
            return self.finish(mark, "statement-expression")
        self.expect("::")
        self.expression(allowed).role = "body"
        return self.finish(mark, "quantifier", word)

    def _set_comprehension(self, allowed: Allowed) -> Node:
        mark, word = self.mark(), self.take()
        self.quantified_variables(allowed)
        if self.accept("::"):
            bitwise = allowed.bitwise or word == "iset"
            self.expression(allowed._replace(bitwise=bitwise)).role = "body"
        return self.finish(mark, "set-comprehension", word)

    def _map_comprehension(self, allowed: Allowed) -> Node:
        mark, word = self.mark(), self.take()
        self.quantified_variables()
        self.expect("::")
        last = self.expression(allowed)
        if self.accept(":="):
            last.role = "key"
            last = self.expression(allowed._replace(bitwise=allowed.bitwise or word == "imap"))
        last.role = "body"
        return self.finish(mark, "map-comprehension", word)

    def _let(self, allowed: Allowed) -> Node:
        mark = self.mark()
        if not self.at(":-"):
            self.accept("ghost")
            self.expect("var")
            self.separated("pattern", self.single_pattern)
            self.attributes()
        operator = self.expect(":=", ":|", ":-")
        self.separated("value", lambda: self.expression(IN_STATEMENT))
        self.expect(";")
        self.expression(allowed).role = "body"
        return self.finish(mark, "let", operator)
