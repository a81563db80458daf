"""What the translation of one declaration keeps while its types are being inferred."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace

from insofar.compiler.errors import UnsupportedError
from insofar.compiler.front.program import Program, bindings_of
from insofar.compiler.terms import Instance, Term, Variable
from insofar.compiler.types import INT, Type, head, settled, unify, unknown
from insofar.core.syntax import Node

Scope = dict[str, Variable]


class Inference(ABC):
    """In a `specification`, ghost functions are translated as if they were compiled."""

    def __init__(self, program: Program, instance: Instance, *, specification: bool) -> None:
        self.program = program
        self.instance = instance
        self.declaration = instance.declaration
        self.bindings = bindings_of(instance.declaration, instance.types)
        self.specification = specification
        self._waiting: list[tuple[Type, Callable[[Type], None]]] = []
        self._variables: list[Variable] = []

    @abstractmethod
    def expression(self, node: Node, scope: Scope, expected: Type | None = None) -> Term: ...

    def written(self, node: Node) -> Type:
        return self.program.type(node, self.declaration.module, self.bindings)

    def variable(self, name: str, type_: Type, declared: Type | None = None) -> Variable:
        self._variables.append(Variable(name, type_, declared))
        return self._variables[-1]

    def bind(self, node: Node, scope: Scope) -> Variable:
        declared = self.written(node["type"]) if node.get("type") else None
        scope[node.value] = self.variable(node.value, declared or unknown(), declared)
        scope[node.value].ghost = node.has("ghost")
        return scope[node.value]

    def once_known(self, subject: Type, build: Callable[[Type], Term]) -> Term:
        """A term whose meaning depends on a type that later code may decide."""
        if not head(subject).hole:
            return build(head(subject))
        placeholder = Term("absent", unknown())

        def fill(known: Type) -> None:
            term = build(known)
            unify(placeholder.type, term.type)
            placeholder.op, placeholder.args, placeholder.data = term.op, term.args, term.data

        self._waiting.append((subject, fill))
        return placeholder

    def settle(self, terms: Iterable[Term]) -> None:
        while self._waiting:
            ready = [each for each in self._waiting if not head(each[0]).hole] or self._waiting[:1]
            self._waiting = [each for each in self._waiting if each not in ready]
            for subject, fill in ready:
                if head(subject).hole:
                    unify(subject, INT)
                fill(head(subject))
        for variable in self._variables:
            variable.type = settled(variable.type)
        types = set()
        for part in (part for term in terms for part in term.walk()):
            part.type = settled(part.type)
            types.add(part.type)
            if isinstance(part.data, Instance):
                part.data = replace(part.data, types=tuple(map(settled, part.data.types)))
        for part_type in (part for type_ in types for part in self.program.parts(type_)):
            if part_type.kind == "opaque":
                raise UnsupportedError(f"the type `{part_type.name}`")
