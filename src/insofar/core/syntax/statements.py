"""Statements and specification clauses."""

from __future__ import annotations

from insofar.core.syntax.binders import BinderParser
from insofar.core.syntax.expressions import IN_CLAUSE, IN_STATEMENT, Allowed, is_identifier
from insofar.core.syntax.tree import Node

_LOOP_CLAUSES = ("invariant", "decreases", "modifies")
_CALC_OPERATORS = ("==", "<", ">", "<=", ">=", "!=", "<==>", "==>", "<==")


class StatementParser(BinderParser):
    def statement(self) -> Node:
        mark, word = self.mark(), self.token.text
        match word:
            case "{":
                return self.block()
            case "...":
                self.take()
                self.expect(";")
                return self.finish(mark, "ellipsis")
            case "opaque":
                self.take()
                self.clauses(("modifies", "ensures"))
                self.block().role = "body"
                return self.finish(mark, "opaque-block")
            case "var" | "ghost":
                return self._declaration()
            case "if":
                return self._if()
            case "while":
                return self._while()
            case "for":
                return self._for()
            case "match":
                self.take()
                self.attributes()
                self.expression().role = "subject"
                self.cases(self.case_pattern, self._case_body)
                return self.finish(mark, "match")
            case "forall":
                return self._forall()
            case "calc":
                return self._calc()
            case "label":
                return self._label()
            case "assert":
                return self._assert()
            case "break" | "continue":
                return self._jump()
            case "modify":
                return self._modify()
            case "assume" | "expect" | "print" | "return" | "yield" | "reveal":
                return self._keyword_and_values()
            case "hide" if self.peek().text == "*" or self.peek().kind == "name":
                return self._keyword_and_values()
        return self._assignment()

    def block(self) -> Node:
        mark = self.mark()
        self.expect("{")
        while not self.at("}"):
            if self.token.kind == "end":
                raise self.expected("`}`")
            if self.at("new") and self.peek().text == ";":
                divider = self.mark()
                self.take()
                self.take()
                self.finish(divider, "divider").role = "statement"
            else:
                self.statement().role = "statement"
        self.take()
        return self.finish(mark, "block")

    def optional_body(self) -> None:
        if self.at("{"):
            self.block().role = "body"
        elif self.at("...") and self.peek().text != ";":
            self.leaf("ellipsis").role = "body"

    def clauses(self, kinds: tuple[str, ...], allowed: Allowed = IN_CLAUSE) -> None:
        while self.at(*kinds):
            mark = self.mark()
            kind = self.expect("requires", "ensures") if self.accept("yield") else self.take()
            self.attributes()
            label = self._optional_label() if kind == "requires" else ""
            if kind in ("reads", "modifies"):
                self.separated("item", lambda: self.frame(allowed))
            elif kind == "decreases":
                self.separated("item", lambda: self._wild_expression(allowed))
            else:
                self.expression(allowed).role = "item"
            self.accept(";")
            self.finish(mark, kind, label).role = "clause"

    def forall_tail(self, mark: int) -> Node:
        self.clauses(("ensures",), IN_STATEMENT)
        self.optional_body()
        return self.finish(mark, "forall")

    def _wild_expression(self, allowed: Allowed = IN_STATEMENT) -> Node:
        return self.leaf("wildcard") if self.at("*") else self.expression(allowed)

    def _optional_label(self) -> str:
        if not (
            (is_identifier(self.token) or self.token.kind == "int") and self.peek().text == ":"
        ):
            return ""
        label = self.take()
        self.take()
        return label

    def _end_or_proof(self) -> None:
        if self.expect(";", "by") == "by":
            self.block().role = "proof"

    def _declaration(self) -> Node:
        def local() -> Node:
            self.attributes()
            return self.variable()

        mark = self.mark()
        self.accept("ghost")
        self.expect("var")
        if self.at_pattern():
            self.single_pattern().role = "pattern"
        else:
            self.separated("variable", local)
        self.attributes()
        return self.finish(mark, "declare", self._right_side())

    def _assignment(self) -> Node:
        mark = self.mark()
        if not self.at(":-"):
            if self.token.kind == "keyword" and not self.at("this", "old"):
                raise self.expected("a statement")
            first = self.suffixed()
            if not self.at(",", ":=", ":|", ":-"):
                first.role = "value"
                self.attributes()
                self._end_or_proof()
                return self.finish(mark, "call-statement")
            first.role = "target"
            while self.accept(","):
                self.suffixed().role = "target"
            if not self.at(":=", ":|", ":-"):
                raise self.expected("`:=`")
        return self.finish(mark, "assign", self._right_side())

    def _right_side(self) -> str:
        operator = self.accept(":=", ":|", ":-")
        if operator in (":|", ":-") and self.accept(
            *(("assume",) if operator == ":|" else ("assume", "assert", "expect"))
        ):
            self.attributes()
        if operator:
            self.separated("value", self._value)
        self._end_or_proof()
        return operator

    def _value(self) -> Node:
        node = self._allocation() if self.at("new") else self._wild_expression()
        self.attributes()
        return node

    def _allocation(self) -> Node:
        mark = self.mark()
        self.take()
        if not self.at("["):
            self.type().role = "type"
        if self.at("("):
            self.enclosed("(", ")", "argument", self.argument)
        elif self.at("["):
            self.enclosed("[", "]", "size", self.expression)
            if self.at("("):
                self.enclosed("(", ")", "initializer", self.expression)
            elif self.at("["):
                self.enclosed("[", "]", "element", self.expression)
        return self.finish(mark, "new")

    def _keyword_and_values(self) -> Node:
        mark, kind = self.mark(), self.take()
        self.attributes()
        if not (self.at(";") and kind in ("return", "yield")):
            read = self._value if kind in ("return", "yield") else self._wild_expression
            self.separated("value", read)
        self.expect(";")
        return self.finish(mark, kind)

    def _assert(self) -> Node:
        mark = self.mark()
        self.take()
        self.attributes()
        label = self._optional_label()
        self.expression(IN_STATEMENT).role = "value"
        self._end_or_proof()
        return self.finish(mark, "assert", label)

    def _jump(self) -> Node:
        mark, kind = self.mark(), self.take()
        self.attributes()
        label = self.take() if self.token.kind in ("name", "int") else ""
        while not label and kind == "break" and self.at("break", "continue"):
            kind = self.take()
        self.expect(";")
        return self.finish(mark, kind, label)

    def _label(self) -> Node:
        mark = self.mark()
        self.take()
        name = self.name("int")
        self.expect(":")
        if self.at("label", "while", "for", "if", "{", "opaque"):
            self.statement().role = "body"
        return self.finish(mark, "label", name)

    def _modify(self) -> Node:
        mark = self.mark()
        self.take()
        self.attributes()
        self.separated("item", lambda: self.frame(IN_STATEMENT))
        if not self.accept(";"):
            self.block().role = "body"
        return self.finish(mark, "modify")

    def _at_alternatives(self) -> bool:
        return self.at("case") or (self.at("{") and self.peek().text == "case")

    def _alternatives(self) -> None:
        def head() -> None:
            self.guard(Allowed(lambdas=False)).role = "guard"

        self.cases(head, self._case_body)

    def _case_body(self, _braced: bool) -> None:
        while not self.at("}", "case", ""):
            self.statement().role = "statement"

    def _statement_guard(self) -> Node:
        if not (self.at("*") or (self.at("(") and self.peek().text == "*")):
            return self.guard()
        mark = self.mark()
        if self.take() == "(":
            self.take()
            self.expect(")")
        return self.finish(mark, "wildcard", "*")

    def _if(self) -> Node:
        mark = self.mark()
        self.take()
        self.attributes()
        if self._at_alternatives():
            self._alternatives()
            return self.finish(mark, "if-cases")
        self._statement_guard().role = "guard"
        self.block().role = "then"
        if self.accept("else"):
            self.attributes()
            (self._if() if self.at("if") else self.block()).role = "else"
        return self.finish(mark, "if")

    def _while(self) -> Node:
        mark = self.mark()
        self.take()
        self.attributes()
        if self.at(*_LOOP_CLAUSES) or self._at_alternatives():
            self.clauses(_LOOP_CLAUSES, IN_STATEMENT)
            if not self.at("{", "case"):
                raise self.expected("`case`")
            self._alternatives()
            return self.finish(mark, "while-cases")
        self._statement_guard().role = "guard"
        self.clauses(_LOOP_CLAUSES, IN_STATEMENT)
        self.optional_body()
        return self.finish(mark, "while")

    def _for(self) -> Node:
        mark = self.mark()
        self.take()
        self.attributes()
        self.variable().role = "variable"
        self.expect(":=")
        self.expression(IN_CLAUSE).role = "from"
        direction = self.expect("to", "downto")
        self._wild_expression(IN_CLAUSE).role = "to"
        self.clauses(_LOOP_CLAUSES, IN_STATEMENT)
        self.optional_body()
        return self.finish(mark, "for", direction)

    def _forall(self) -> Node:
        mark = self.mark()
        self.take()
        enclosed = self.accept("(")
        if is_identifier(self.token):
            self.quantified_variables()
        if enclosed:
            self.expect(")")
        return self.forall_tail(mark)

    def _calc(self) -> Node:
        mark = self.mark()
        self.take()
        self.attributes()
        self._calc_operator()
        self.expect("{")
        while not self.at("}"):
            self.expression(IN_STATEMENT).role = "line"
            self.expect(";")
            self._calc_operator()
            while self.at("{", "calc"):
                self.statement().role = "hint"
        self.take()
        return self.finish(mark, "calc")

    def _calc_operator(self) -> None:
        if self.accept(*_CALC_OPERATORS) == "==":
            self.prefix_depth()
