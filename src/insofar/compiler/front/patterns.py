"""A pattern becomes tests on its subject and the parts that it names."""

from __future__ import annotations

from abc import ABC
from dataclasses import dataclass, field

from insofar.compiler.errors import UnsupportedError
from insofar.compiler.front.calls import Calls
from insofar.compiler.front.inference import Scope
from insofar.compiler.terms import Term, Variable, joined, read
from insofar.compiler.types import BOOL, Declaration, Type, head, unify, unknown
from insofar.core.syntax import Node


@dataclass
class Match:
    scope: Scope
    tests: list[Term] = field(default_factory=list)
    parts: list[tuple[Variable, Term]] = field(default_factory=list)

    def used_by(self, body: Term) -> list[tuple[Variable, Term]]:
        """A body with a type still to infer may not show all that it uses."""
        if any(term.op == "absent" and head(term.type).hole for term in body.walk()):
            return self.parts
        return [(variable, value) for variable, value in self.parts if variable in body.variables()]


class Patterns(Calls, ABC):
    def held(self, value: Term) -> tuple[Term, list[tuple[Variable, Term]]]:
        """A cheap way to name the value many times, and what must be bound first."""
        if value.op == "variable":
            return value, []
        variable = self.variable("subject", value.type)
        return read(variable), [(variable, value)]

    def match(self, pattern: Node, subject: Term, scope: Scope, *, refutable: bool) -> Match:
        found = Match(dict(scope))
        self._match(pattern, subject, found, refutable)
        return found

    def bind_ghosts(self, pattern: Node, scope: Scope) -> None:
        for node in pattern.walk():
            if node.kind == "variable":
                scope[node.value] = Variable(node.value, unknown(), ghost=True)

    def _match(self, pattern: Node, subject: Term, found: Match, refutable: bool) -> None:
        if pattern.kind == "or-pattern":
            options = [
                joined("&&", self.match(each, subject, found.scope, refutable=True).tests)
                for each in pattern.all("pattern")
            ]
            found.tests.append(joined("||", options))
        elif pattern.kind == "pattern" and not pattern.value:
            inner = pattern.all("pattern")
            if len(inner) == 1:
                return self._match(inner[0], subject, found, refutable)
            types = tuple(unknown() for _ in inner)
            unify(subject.type, Type("tuple", types))
            for index, each in enumerate(inner):
                part = Term("component", types[index], [subject], index)
                self._match(each, part, found, refutable)
        elif pattern.kind == "pattern":
            self._variant(pattern, subject, found, refutable)
        elif pattern.kind != "variable":
            value = self.expression(pattern, found.scope, subject.type)
            found.tests.append(Term("==", BOOL, [subject, value]))
        elif refutable and not pattern.get("type") and self._is_value(pattern, subject):
            self._variant(pattern, subject, found, refutable)
        else:
            variable = self.bind(pattern, found.scope)
            unify(variable.type, subject.type)
            found.parts.append((variable, subject))
        return None

    def _is_value(self, pattern: Node, subject: Term) -> bool:
        named = self.program.find(pattern.value, self.declaration.module)
        kind = named.node.kind if named else ""
        if kind == "const" or (kind == "variant" and head(subject.type).hole):
            raise UnsupportedError(f"`{pattern.value}` as a pattern")
        return self._variant_named(pattern.value, subject) is not None

    def _variant_named(self, name: str, subject: Term) -> Declaration | None:
        datatype = head(subject.type).declaration
        variants = self.program.variants(datatype) if datatype else []
        return next((each for each in variants if each.node.value == name), None)

    def _variant(self, pattern: Node, subject: Term, found: Match, refutable: bool) -> None:
        variant = self._variant_named(pattern.value, subject)
        if variant is None:
            raise UnsupportedError(f"the pattern `{pattern.text}`")
        parameters, inner = variant.node.all("parameter"), pattern.all("pattern")
        if len(parameters) != len(inner):
            raise UnsupportedError(f"the pattern `{pattern.text}`")
        if len(self.program.variants(variant.owner)) > 1:
            found.tests.append(Term("is", BOOL, [subject], variant))
        fields = self.program.fields(variant, head(subject.type))
        for position, (parameter, each) in enumerate(zip(parameters, inner, strict=True)):
            name = parameter.value or str(position)
            if name in fields:
                self._match(each, Term("field", fields[name], [subject], name), found, refutable)
            else:
                self.bind_ghosts(each, found.scope)
