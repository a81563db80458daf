"""Declarations, and the entry points of the parser.

It gives each text that Dafny parses the structure that Dafny gives it. It does not refuse all that
Dafny refuses, such as `a && b || c`: Dafny has the last word on that.
"""

from __future__ import annotations

from collections.abc import Callable

from insofar.core.syntax.expressions import IN_STATEMENT, Allowed, is_identifier
from insofar.core.syntax.statements import StatementParser
from insofar.core.syntax.tree import Node

_MODIFIERS = ("abstract", "replaceable", "ghost", "static", "opaque")
_CALLABLE_PREFIXES = ("twostate", "least", "greatest", "inductive")
_CALLABLES = {
    **{word: word for word in ("method", "lemma", "constructor", "iterator")},
    "function": "function",
    "predicate": "predicate",
    "colemma": "lemma",
    "copredicate": "predicate",
}
_SPECIFICATION = ("requires", "ensures", "reads", "modifies", "decreases", "yield")


def parse(text: str) -> Node:
    """The `program` of a whole file. Raises `DafnySyntaxError`, as do the two below."""
    return _read_all(text, _Parser.program)


def parse_expression(text: str) -> Node:
    return _read_all(text, _Parser.expression)


def parse_statements(text: str) -> Node:
    """A `block` with no braces."""
    return _read_all(text, _Parser.statements)


def _read_all(text: str, read: Callable[[_Parser], Node]) -> Node:
    parser = _Parser(text)
    try:
        node = read(parser)
    except RecursionError:
        raise parser.too_deep() from None
    if parser.token.kind != "end":
        raise parser.expected("a declaration" if node.kind == "program" else "no more")
    return node


class _Parser(StatementParser):
    def program(self) -> Node:
        while self.at("include"):
            mark = self.mark()
            self.take()
            if self.token.kind != "string":
                raise self.expected("a file's name")
            self.finish(mark, "include", self.take()).role = "include"
        self._members()
        return self.finish(0, "program")

    def statements(self) -> Node:
        while self.token.kind != "end":
            self.statement().role = "statement"
        return self.finish(0, "block")

    def _members(self) -> None:
        while not self.at("}", ""):
            self._member().role = "member"

    def _braced_members(self) -> None:
        self.expect("{")
        self._members()
        self.expect("}")

    def _member(self) -> Node:
        mark = self.mark()
        while self.at("@"):
            attribute = self.mark()
            self.take()
            self.expression(Allowed(False, False, False)).role = "item"
            self.finish(attribute, "at-attribute").role = "attribute"
        while self.accept(*_MODIFIERS):
            pass
        self.accept(*_CALLABLE_PREFIXES)
        readers = {
            "module": self._module,
            "import": self._import,
            "export": self._export,
            "class": self._class,
            "trait": self._class,
            "datatype": self._datatype,
            "codatatype": self._datatype,
            "newtype": self._type_declaration,
            "type": self._type_declaration,
            "var": self._field,
            "const": self._constant,
        }
        if not self.at(*readers, *_CALLABLES):
            raise self.expected("a declaration")
        word = self.take()
        self.attributes()
        if word in _CALLABLES:
            return self.finish(mark, _CALLABLES[word], self._callable(_CALLABLES[word]))
        return self.finish(mark, "field" if word == "var" else word, readers[word]())

    def _qualified_name(self) -> str:
        name = self.name("int")
        while self.accept("."):
            name += "." + self.name("int")
        return name

    def _module(self) -> str:
        name = self._qualified_name()
        if self.accept("refines", "replaces"):
            self._qualified_name()
        self._braced_members()
        return name

    def _import(self) -> str:
        self.accept("opened")
        name = self._qualified_name()
        if self.accept("=", ":"):
            self._qualified_name()
        if self.accept("`"):
            if self.at("{"):
                self.enclosed("{", "}", "export", lambda: self.leaf("name"))
            else:
                self.name("int")
        return name.rpartition(".")[2]

    def _export(self) -> str:
        name = self.take() if is_identifier(self.token) or self.token.kind == "int" else ""
        self.accept("...")
        while self.accept("provides", "reveals", "extends"):
            if not self.accept("*"):
                self._qualified_name()
            while self.accept(",") and self.token.kind in ("name", "int"):
                self._qualified_name()
        return name

    def _type_header(self) -> str:
        name = self.name()
        self._characteristics()
        self._type_parameters()
        if self.accept("extends"):
            self.separated("parent", self.type)
        self.accept("...")
        return name

    def _class(self) -> str:
        name = self._type_header()
        self._braced_members()
        return name

    def _datatype(self) -> str:
        name = self._type_header()
        if self.accept("="):
            self.accept("...")
            self.accept("|")
            self.separated("constructor", self._variant, "|")
        if self.at("{"):
            self._braced_members()
        return name

    def _variant(self) -> Node:
        mark = self.mark()
        self.accept("ghost")
        self.attributes()
        name = self.name("int")
        if self.at("("):
            self.enclosed("(", ")", "parameter", self._parameter)
        return self.finish(mark, "variant", name)

    def _type_declaration(self) -> str:
        name = self._type_header()
        if self.accept("="):
            self.accept("...")
            if is_identifier(self.token) and self.peek().text in (":", "|"):
                self.variable().role = "variable"
                self.expect("|")
                self.expression(IN_STATEMENT).role = "constraint"
            else:
                self.type().role = "type"
            if self.peek().text == "witness":
                self.accept("ghost")
            if self.accept("witness"):
                self._wild_expression().role = "witness"
        if self.at("{"):
            self._braced_members()
        return name

    def _field(self) -> str:
        self.separated("variable", self._parameter)
        self.accept(";")
        return ""

    def _constant(self) -> str:
        name = self.name("int")
        self.optional_type()
        self.accept("...")
        if self.accept(":="):
            self.expression(IN_STATEMENT).role = "value"
        self.accept(";")
        return name

    def _callable(self, kind: str) -> str:
        is_function = kind in ("function", "predicate")
        if is_function:
            self.accept("method")
            self.attributes()
        name = "" if kind == "constructor" and self.at("(", "<", "...") else self.name("int")
        self._type_parameters()
        if self.at("["):
            self.enclosed("[", "]", "depth", self.type)
        if not self.accept("..."):
            self.enclosed("(", ")", "parameter", self._parameter)
        if not is_function and self.accept("returns", "yields"):
            self.enclosed("(", ")", "result", self._parameter)
        elif is_function and self.accept(":"):
            if self._at_named_result():
                self.enclosed("(", ")", "result", self._parameter)
            else:
                self.type().role = "type"
        self.clauses(_SPECIFICATION)
        if not is_function:
            self.optional_body()
        elif self.accept("{"):
            self.expression().role = "body"
            self.expect("}")
            if self.accept("by"):
                self.expect("method")
                self.block().role = "by_method"
        return name

    def _at_named_result(self) -> bool:
        ahead = 1
        while is_identifier(self.peek(ahead)) or self.peek(ahead).text == "ghost":
            ahead += 1
        return self.at("(") and ahead > 1 and self.peek(ahead).text == ":"

    def _parameter(self) -> Node:
        mark = self.mark()
        self.attributes()
        while self.peek().text != ":" and self.accept("ghost", "new", "nameonly", "older"):
            pass
        name = ""
        if self.peek().text == ":":
            name = self.name("int")
            self.take()
        self.type().role = "type"
        if self.accept(":="):
            self.expression().role = "default"
        return self.finish(mark, "variable", name)

    def _type_parameters(self) -> None:
        if self.at("<"):
            self.enclosed("<", ">", "type_parameter", self._type_parameter)

    def _type_parameter(self) -> Node:
        mark = self.mark()
        self.accept("*", "+", "!", "-")
        name = self.name()
        self._characteristics()
        while self.accept("extends"):
            self.type().role = "parent"
        return self.finish(mark, "variable", name)

    def _characteristics(self) -> None:
        while self.accept("("):
            while not self.accept(")"):
                self.expect("==", "0", "00", "!", "new", ",")
