"""Runs methods, and keeps the states that it meets at the heads of loops."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import LOOPS, declared_by
from insofar.search.execution import binders
from insofar.search.execution.values import (
    HEAP,
    LONGEST,
    OLD,
    Reference,
    State,
    UndefinedError,
    flat_index,
)

if TYPE_CHECKING:
    from insofar.search.execution.machine import Machine

_MOST_TRIPS = 400
_MOST_KEPT = 100
_INERT = ("assert", "calc", "print", "reveal", "hide", "divider", "modify")


class Jump(Exception):
    def __init__(self, statement: Node) -> None:
        self.kind, self.label = statement.kind, statement.value
        self.levels = sum(token.text == "break" for token in statement.tokens())


class Runner:
    """`visits` holds, for each loop, the states at its head in each run of it.

    `before` holds some of the states in which each statement started.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.visits: dict[Node, list[list[State]]] = defaultdict(list)
        self.before: dict[Node, list[State]] = defaultdict(list)

    def call(self, method: Node, state: State) -> State:
        """From a state with the parameters to one with the results too."""
        self._machine.spend()
        state = {**state, OLD: state[HEAP]}
        if not all(self._value(each, state) for each in method.clauses("requires")):
            raise UndefinedError
        if (body := method.get("body")) is None:
            return self._machine.inputs.results_of(method, state)
        try:
            self._sequence(body.children, state)
        except Jump as jump:
            if jump.kind != "return":
                raise UndefinedError from None
        for result in method.all("result"):
            if result.value not in state:
                state[result.value] = self._machine.inputs.any(result["type"], state)
        return state

    def invoke(self, method: Node, this: Any, values: Sequence[Any], state: State) -> list[Any]:
        names = [each.value for each in method.all("parameter")]
        inner = dict(zip(names, values, strict=True)) | {HEAP: state[HEAP]}
        after = self.call(method, inner if this is None else inner | {"this": this})
        state[HEAP] = after[HEAP]
        return [after[each.value] for each in method.all("result")]

    def _value(self, node: Node, state: State) -> Any:
        if node.kind == "wildcard":
            return self._machine.random.random() < 0.7
        return self._machine.code(node)(state)

    def _sequence(
        self, statements: Iterable[Node], state: State, names: Iterable[Node] = ()
    ) -> None:
        statements = [each for each in statements if each.role == "statement"]
        declared = [v for each in statements if each.kind == "declare" for v in declared_by(each)]
        outer = {
            each.value: state[each.value] for each in (*declared, *names) if each.value in state
        }
        try:
            for statement in statements:
                self._run(statement, state)
        finally:
            for each in declared:
                state.pop(each.value, None)
            state.update(outer)

    def _run(self, node: Node, state: State) -> None:
        self._machine.spend()
        if len(self.before[node]) < _MOST_KEPT:
            self.before[node].append(dict(state))
        match node.kind:
            case "block":
                self._sequence(node.children, state)
            case "declare" | "assign":
                self._assignment(node, state)
            case "call-statement":
                self._right_side([node["value"]], state)
            case "if":
                branch = node["then"] if self._value(node["guard"], state) else node.get("else")
                if branch:
                    self._run(branch, state)
            case "if-cases":
                if not self._some_case(node, state):
                    raise UndefinedError
            case "match":
                self._match(node, state)
            case "label" | "opaque-block":
                self._labelled(node, state)
            case "forall":
                self._forall(node, state)
            case "return" | "break" | "continue":
                self._jump(node, state)
            case "assume" | "expect":
                if not self._value(node["value"], state):
                    raise UndefinedError
            case kind if kind in LOOPS:
                self._loop(node, state)
            case kind if kind not in _INERT:
                raise UndefinedError

    def _jump(self, node: Node, state: State) -> None:
        if values := node.all("value"):
            around = self._machine.declarations.around(node)
            results = next(each for each in around if each.role == "member").all("result")
            pairs = zip(results, self._right_side(values, state), strict=True)
            state.update((result.value, value) for result, value in pairs)
        raise Jump(node)

    def _labelled(self, node: Node, state: State) -> None:
        try:
            for body in node.all("body"):
                self._run(body, state)
        except Jump as jump:
            if (jump.kind, jump.label) != ("break", node.value):
                raise

    def _match(self, node: Node, state: State) -> None:
        value = self._value(node["subject"], state)
        for case in node.all("case"):
            if binders.matches(self._machine, case["pattern"], value, state):
                return self._sequence(case.children, state)
        raise UndefinedError

    def _some_case(self, node: Node, state: State) -> bool:
        if enabled := [case for case in node.all("case") if self._value(case["guard"], state)]:
            self._sequence(self._machine.random.choice(enabled).children, state)
        return bool(enabled)

    def _loop(self, node: Node, state: State) -> None:
        heads: list[State] = []
        self.visits[node].append(heads)
        label = self._machine.declarations.parent[node].value
        counter, start, stop, step = "", 0, None, -1 if node.value == "downto" else 1
        if node.kind == "for":
            counter, start = node["variable"].value, self._first_count(node, state)
            stop = None if node["to"].kind == "wildcard" else self._value(node["to"], state)
        for trip in range(_MOST_TRIPS):
            if counter:
                state[counter] = start + step * trip
            heads.append(dict(state))
            try:
                if not self._trip(node, state, counter, stop):
                    return
            except Jump as jump:
                if jump.kind == "return" or jump.label not in ("", label):
                    raise
                if not jump.label and jump.levels > (jump.kind == "break"):
                    jump.levels -= 1
                    raise
                if jump.kind == "break":
                    return
        raise UndefinedError

    def _first_count(self, loop: Node, state: State) -> int:
        return int(self._value(loop["from"], state))

    def _trip(self, node: Node, state: State, counter: str, stop: int | None) -> bool:
        if node.kind == "while-cases":
            return self._some_case(node, state)
        if not (state[counter] != stop if counter else self._value(node["guard"], state)):
            return False
        if node.value == "downto":
            state[counter] -= 1
        self._run(node["body"], state)
        return True

    def _forall(self, node: Node, state: State) -> None:
        writes = [each for each in node.walk() if each.kind == "assign"]
        if node.all("clause") or not writes:
            return
        target, value = writes[0]["target"], writes[0]["value"]
        for inner in binders.choices(self._machine, node.all("variable"), [])(state):
            self._store(self._place(target, inner), self._value(value, inner), state)

    def _assignment(self, node: Node, state: State) -> None:
        inputs, values = self._machine.inputs, node.all("value")
        variables = node.all("variable") or [self._declaration(each) for each in node.all("target")]
        if pattern := node.get("pattern"):
            binders.matches(self._machine, pattern, self._value(values[0], state), state)
        elif node.value == ":|":
            state.update(binders.such_that(self._machine, variables, values[0])(state))
        elif node.value == ":-":
            raise UndefinedError
        elif not values or (values[0].kind == "wildcard" and variables[0].kind == "variable"):
            state.update({each.value: inputs.any(each.get("type"), state) for each in variables})
        else:
            targets = node.all("target")
            places = [self._place(each, state) for each in targets]
            places += [(None, each.value) for each in variables if not targets]
            for place, value in zip(places, self._right_side(values, state), strict=True):
                self._store(place, value, state)

    def _declaration(self, target: Node) -> Node:
        if self._machine.declarations.parent[target].value != ":|" and target.kind != "name":
            return target
        visible = self._machine.declarations.variables_at(target)
        return next((each for each in visible if each.value == target.value), target)

    def _place(self, target: Node, state: State) -> tuple[Reference | None, Any]:
        if target.kind == "name":
            is_field = target.value not in state and "this" in state
            is_field = is_field and target.value in state[HEAP].cells.get(state["this"], ())
            return state["this"] if is_field else None, target.value
        whole = self._value(target["target"], state)
        if target.kind == "member":
            return whole, target.value
        return whole, flat_index(whole, [self._value(each, state) for each in target.all("index")])

    def _store(self, place: tuple[Reference | None, Any], value: Any, state: State) -> None:
        whole, at = place
        if whole is None:
            state[at] = value
            return
        old = state[HEAP].cells[whole]
        new = {**old, at: value} if whole.owner else (*old[:at], value, *old[at + 1 :])
        state[HEAP] = state[HEAP].updated(whole, new)

    def _right_side(self, values: Sequence[Node], state: State) -> list[Any]:
        declarations, first = self._machine.declarations, values[0]
        callee = declarations.callee(first, first, "method", "lemma")
        if callee is None or declarations.callee(first, first):
            return [
                self._new(v, state) if v.kind == "new" else self._value(v, state) for v in values
            ]
        if callee.kind == "lemma" and not callee.all("result"):
            return []
        this = None
        if declarations.receiver(callee):
            this = self._value(first["callee"].get("target") or terms.read("this"), state)
        return self.invoke(
            callee, this, [self._value(v, state) for v in first.all("argument")], state
        )

    def _new(self, node: Node, state: State) -> Reference:
        declarations, inputs, declared = (
            self._machine.declarations,
            self._machine.inputs,
            node.get("type"),
        )
        if not node.has("["):
            path = node["type"].value
            owner = declarations.type_named(path, node)
            name = "" if owner else path.rpartition(".")[2]
            owner = owner or declarations.type_named(path.rpartition(".")[0], node)
            if owner is None:
                raise UndefinedError
            this = inputs.blank(owner, state)
            for each in owner.all("member"):
                if each.kind in ("constructor", "method") and each.value == name:
                    self.invoke(
                        each, this, [self._value(v, state) for v in node.all("argument")], state
                    )
            return this
        items = [self._value(each, state) for each in node.all("element")]
        shape = tuple(self._value(each, state) for each in node.all("size")) or (len(items),)
        if min(shape) < 0 or math.prod(shape) > 5 * LONGEST:
            raise UndefinedError
        if initializer := node.get("initializer"):
            function = self._value(initializer, state)
            items = [function(*at) for at in itertools.product(*map(range, shape))]
        items += [inputs.any(declared, state) for _ in range(math.prod(shape) - len(items))]
        array = Reference(shape=shape)
        state[HEAP] = state[HEAP].updated(array, tuple(items))
        return array
