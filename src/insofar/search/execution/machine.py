"""Evaluates expressions as they would be read inside one member of a program."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import FUNCTIONS, Declarations
from insofar.search.execution.expressions import compile_expression, member_of
from insofar.search.execution.inputs import Inputs
from insofar.search.execution.values import (
    FAILURES,
    HEAP,
    OLD,
    Code,
    Data,
    Map,
    Multiset,
    Reference,
    State,
    UndefinedError,
)

_STEPS = 5000
_KINDS: dict[str, type] = {
    "bool": bool,
    "char": str,
    "real": Fraction,
    "multiset": Multiset,
    **dict.fromkeys(("seq", "string"), tuple),
    **dict.fromkeys(("set", "iset"), frozenset),
    **dict.fromkeys(("map", "imap"), Map),
}


class Machine:
    """Raises `TimeoutError` once the deadline has passed."""

    def __init__(self, declarations: Declarations, member: Node, deadline: float) -> None:
        self.declarations = declarations
        self.member = member
        self.deadline = deadline
        self.random = random.Random(0)
        self.inputs = Inputs(self)
        self.binder_of: dict[Node, Node] = {}
        self._steps = _STEPS
        self._codes: dict[Node, Code] = {}
        self._results: dict[object, Any] = {}
        self._declared: dict[tuple[str, Node], Node | None] = {}
        self._tests: dict[Node, Callable[[Any, State], bool]] = {}
        self._callers: dict[Node, Callable[..., Any]] = {}

    def value(self, text: str, state: State) -> Any:
        """`UndefinedError` itself stands for no value."""
        self.refuel()
        try:
            return self.code(terms.read(text))(state)
        except FAILURES:
            return UndefinedError

    def values(self, text: str, states: Sequence[State]) -> tuple[Any, ...] | None:
        """None unless it has a value in every state."""
        found = []
        for state in states:
            if (value := self.value(text, state)) is UndefinedError:
                return None
            found.append(value)
        return tuple(found)

    def table(
        self, text: str, state: State, names: Sequence[str], points: Sequence[Sequence[int]]
    ) -> list[Any]:
        """Its value with the names set to each point."""
        code, inner, found = self.code(terms.read(text)), dict(state), []
        self.refuel(4)
        for point in points:
            inner.update(zip(names, point, strict=True))
            try:
                found.append(code(inner))
            except FAILURES:
                found.append(UndefinedError)
        return found

    def always(self, text: str, states: Sequence[State]) -> bool:
        return all(self.value(text, state) is True for state in states)

    def code(self, node: Node) -> Code:
        if node not in self._codes:
            self._codes[node] = compile_expression(self, node)
        return self._codes[node]

    def codes(self, node: Node, role: str) -> list[Code]:
        return [self.code(each) for each in node.all(role)]

    def refuel(self, times: int = 1) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError
        self._steps = _STEPS * times

    def spend(self) -> None:
        self._steps -= 1
        if self._steps < 0:
            raise UndefinedError

    def is_qualifier(self, node: Node) -> bool:
        kinds = ("module", "import", "datatype", "codatatype", "class")
        return node.kind in ("name", "member") and bool(
            self.declarations.find(node.value, None, *kinds)
        )

    def global_value(self, name: str, state: State) -> Any:
        if (this := state.get("this")) is not None:
            return member_of(self, this, name, state)
        return self.declared_value(name, state, None, self.member)

    def declared_value(self, name: str, state: State, this: Any, near: Node) -> Any:
        if (name, near) not in self._declared:
            kinds = (*FUNCTIONS, "const", "variant")
            self._declared[name, near] = self.declarations.find(name, near, *kinds)
        if (found := self._declared[name, near]) is None:
            raise UndefinedError
        if found.kind == "variant":
            return (
                (lambda *fields: Data(found, fields)) if found.all("parameter") else Data(found, ())
            )
        if found.kind != "const":
            if found not in self._callers:
                self._callers[found] = self._caller(found)
            return partial(self._callers[found], this, state[HEAP], state[OLD])
        if found not in self._results:
            value = found.get("value")
            self._results[found] = (
                self.code(value)(state) if value else self.inputs.pure(found["type"])
            )
        return self._results[found]

    def type_test(self, declared: Node) -> Callable[[Any, State], bool]:
        if declared not in self._tests:
            self._tests[declared] = self._type_test(declared)
        return self._tests[declared]

    def _type_test(self, declared: Node) -> Callable[[Any, State], bool]:
        name = declared.value
        if name == "nat":
            return lambda value, _: type(value) is int and value >= 0
        named = self.declarations.type_named(name, self.member)
        if named and (variable := named.get("variable")):
            base = self.type_test(variable.get("type") or terms.read("x as int")["type"])
            holds = self.code(named["constraint"])
            return lambda value, s: base(value, s) and holds({**s, variable.value: value})
        if named and (synonym := named.get("type")):
            return lambda value, state: self.type_test(synonym)(value, state)
        if name.startswith(("array", "object")) or (named and named.kind in ("class", "trait")):
            return lambda value, _: type(value) is Reference or (value is None and "?" in name)
        is_data = declared.kind == "tuple-type" or (named and named.all("constructor"))
        kind = Data if is_data else _KINDS.get(name, int)
        return lambda value, _: type(value) is kind

    def _caller(self, function: Node) -> Callable[..., Any]:
        parameters = function.all("parameter")
        names = [each.value for each in parameters]
        generic = {each.value for each in function.all("type_parameter")}
        typed = [each for each in parameters if each["type"].kind == "type-name"]
        tests = [
            (p.value, self.type_test(p["type"])) for p in typed if p["type"].value not in generic
        ]
        reads, remembered = bool(function.clauses("reads")), self._results
        requires, body = function.clauses("requires"), function.get("body")
        has_receiver = self.declarations.receiver(function) is not None

        def call(this: Any, heap: Any, old: Any, *arguments: Any) -> Any:
            this = this if has_receiver else None
            # True equals 1 in Python, so the types are part of the question.
            question = (function, this, heap if reads else None, arguments, *map(type, arguments))
            if question in remembered:
                return remembered[question]
            self.spend()
            state = dict(zip(names, arguments, strict=True)) | {HEAP: heap, OLD: old}
            if has_receiver:
                state["this"] = this
            if not all(fits(state[name], state) for name, fits in tests):
                raise UndefinedError
            if not all(self.code(each)(state) for each in requires):
                raise UndefinedError
            result = self.code(body)(state) if body else self.inputs.result_of(function, state)
            remembered[question] = result
            return result

        return call
