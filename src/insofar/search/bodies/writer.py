"""Writes the statements that compute a term."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from insofar.search.bodies import loops
from insofar.search.bodies.code import Code, Names
from insofar.search.bodies.printing import listed, show
from insofar.search.bodies.reading import Specification
from insofar.search.bodies.terms import Term, is_expression, name, negation, rebuild


class Helpers(Protocol):
    specification: Specification

    def method_for(self, function: str) -> str | None: ...

    def compiled(self, term: Term) -> Term: ...

    def sorter(self, kind: str, order: Term) -> str: ...


class Writer(Code):
    """A `plain` writer calls the specification's functions as they are, however slow.

    `guesses` are clauses to try as invariants of a loop that builds a sequence.
    """

    def __init__(
        self, helpers: Helpers, names: Names, *, plain: bool = False, guesses: Sequence[Term] = ()
    ) -> None:
        super().__init__()
        self.helpers = helpers
        self.names = names
        self.plain = plain
        self.guesses = guesses
        # The variable that already holds a term's value, in the present block.
        self.known: dict[Term, Term] = {}
        # How to call the function that is being turned into a method.
        self.recursion: dict[str, Callable[[str, list[Term]], str]] = {}

    @contextlib.contextmanager
    def block(self, header: str = "") -> Iterator[None]:
        outer = dict(self.known)
        with super().block(header):
            yield
        self.known = outer

    def assign(self, target: str, term: Term) -> None:
        if term.kind in loops.WRITERS:
            loops.WRITERS[term.kind](self, target, term)
        elif term.kind == "if" and self._needs_statements(term):
            guard, then, otherwise = term.args
            with self.block(f"if {self.guard(guard)}"):
                self.assign(target, then)
            with self.block("else"):
                self.assign(target, otherwise)
        elif term not in self.known and (call := self._call(target, term)):
            self.line(call)
        else:
            self.line(f"{target} := {show(self.value(term))};")

    def guard(self, term: Term) -> str:
        """In brackets where a block after it could be read as a part of it."""
        return show(self.value(term), 1)

    def value(self, term: Term) -> Term:
        """An expression that compiles, after any statements that it needs."""
        if term in self.known:
            return self.known[term]
        if not self._needs_statements(term):
            return self.helpers.compiled(term)
        if term.kind in ("forall", "exists"):
            return loops.decide(self, term)
        if term.kind in ("and", "or") or term.is_binary("==>"):
            return self._short_circuit(term)
        if term.kind in ("if", "set") or self._is_method(term):
            return self._hold(term)
        return self.helpers.compiled(rebuild(term, [self.value(each) for each in term.args]))

    def _hold(self, term: Term) -> Term:
        held = self.names.fresh("part")
        if call := self._call(held, term):
            self.line(f"var {held};" if term.value in self.recursion else f"var {call}")
            if term.value in self.recursion:
                self.line(call)
        elif term.kind == "set":
            self.line(f"var {held};")
            loops.collect_comprehension(self, held, term)
        else:
            self.line(f"var {held};")
            self.assign(held, term)
        self.known[term] = name(held)
        return name(held)

    def _is_method(self, term: Term) -> bool:
        if term.kind != "call":
            return False
        written = (each.name for each in self.helpers.specification.methods)
        if term.value in self.recursion or term.value in written:
            return True
        return not self.plain and self.helpers.method_for(term.value) is not None

    def _call(self, target: str, term: Term) -> str | None:
        if not self._is_method(term):
            return None
        arguments = [self.value(each) for each in term.args]
        if term.value in self.recursion:
            return self.recursion[term.value](target, arguments)
        method = self.helpers.method_for(term.value) or term.value
        return f"{target} := {method}({listed(arguments)});"

    def _short_circuit(self, term: Term) -> Term:
        first, *others = term.args
        if not any(map(self._needs_statements, others)):
            return rebuild(term, [self.value(each) for each in term.args])
        first = negation(first) if term.kind == "binary" else first
        holds = self.names.fresh("holds")
        self.line(f"var {holds} := {show(self.value(first))};")
        rest = others[0] if term.kind == "binary" else rebuild(term, others)
        with self.block(f"if {holds}" if term.kind == "and" else f"if !{holds}"):
            self.assign(holds, rest)
        return name(holds)

    def _needs_statements(self, term: Term) -> bool:
        if term in self.known or self._is_method(term) or not is_expression(term):
            return True
        if not term.bound:
            return any(map(self._needs_statements, term.args))
        if self.plain or not loops.range_of(term):
            return False
        # Once a ghost function is replaced, Dafny may no longer match up the two quantifiers.
        changed = self.helpers.compiled(term) != term
        return changed or any(map(self._needs_statements, term.args))
