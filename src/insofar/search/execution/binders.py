"""Quantifiers, comprehensions and patterns. An unbounded name ranges over the values in sight."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.execution.values import (
    FAILURES,
    Code,
    Data,
    Map,
    State,
    UndefinedError,
    everything_in,
)

if TYPE_CHECKING:
    from insofar.search.execution.machine import Machine

Choices = Callable[[State], Iterator[State]]
_WIDEST_RANGE = 3000
_SMALL_NUMBERS = range(-2, 10)


def choices(machine: Machine, variables: Sequence[Node], conditions: Sequence[Node]) -> Choices:
    """States in which the variables take each value that the conditions might allow."""
    ranges = [each for variable in variables for each in variable.all("range")]
    facts = [fact for each in (*ranges, *conditions) for fact in terms.conjuncts(each)]
    names = [variable.value for variable in variables]
    domains = [_domain(machine, v, set(names[n:]), facts) for n, v in enumerate(variables)]
    filters = [machine.code(each) for each in ranges]

    def assign(state: State, position: int) -> Iterator[State]:
        name, is_last = names[position], position + 1 == len(names)
        for value in domains[position](state):
            machine.spend()
            state[name] = value
            if not is_last:
                yield from assign(state, position + 1)
            elif not filters or all(holds(state) for holds in filters):
                yield state

    return lambda state: assign(dict(state), 0)


def matches(machine: Machine, pattern: Node, value: Any, state: State) -> bool:
    """Binds the pattern's names in `state`."""
    if pattern.kind == "or-pattern":
        return any(matches(machine, each, value, state) for each in pattern.children)
    if pattern.kind == "pattern":
        if not pattern.value and len(pattern.children) == 1:
            return matches(machine, pattern.children[0], value, state)
        pairs = zip(pattern.children, value.fields, strict=True)
        same = not pattern.value or value.variant.value == pattern.value
        return same and all(matches(machine, each, field, state) for each, field in pairs)
    if pattern.kind != "variable":
        return bool(machine.code(pattern)(state) == value)
    if (
        type(value) is Data
        and value.variant
        and machine.declarations.find(pattern.value, None, "variant")
    ):
        return value.variant.value == pattern.value
    state[pattern.value] = value
    return True


def _domain(
    machine: Machine, variable: Node, unknown: set[str], facts: Sequence[Node]
) -> Callable[[State], Iterable[Any]]:
    name = variable.value
    if domain := variable.get("domain"):
        return machine.code(domain)
    for left, operator, right in (link for fact in facts for link in terms.relations(fact)):
        if terms.key(left) == name and not terms.free_names(right) & unknown:
            code = machine.code(right)
            if operator == "in":
                return code
            if operator == "==":
                return lambda state: _attempt([code], state)
    lows, highs = (_bounds(machine, name, unknown, facts, side) for side in ("<", ">"))
    declared = variable.get("type")
    fits = machine.type_test(declared) if declared else _usage_test(machine, variable)

    def values(state: State) -> Iterable[Any]:
        low, high = _attempt(lows, state), _attempt(highs, state)
        if declared and declared.value == "nat":
            low.append(0)
        numbers = [each for each in (*low, *high) if type(each) is int]
        if low and high and len(numbers) == len(low) + len(high):
            if min(high) - max(low) > _WIDEST_RANGE:
                raise UndefinedError
            return range(max(low), min(high) + 1)
        near = [each + step for each in numbers for step in range(-4, 5)]
        seen = [*everything_in(state), False, True]
        typed = {(type(each), each): each for each in (*_SMALL_NUMBERS, *near, *seen)}
        return [each for each in typed.values() if fits(each, state)]

    return values


def _bounds(
    machine: Machine, name: str, unknown: set[str], facts: Sequence[Node], side: str
) -> list[Code]:
    """Lower bounds for `<` and upper ones for `>`, also by way of the other unknown names."""
    edges = []
    for left, operator, right in (link for fact in facts for link in terms.relations(fact)):
        if operator[0] in "<>":
            edges.append((right, left) if operator[0] == side else (left, right))
    found, reached = [], [name]
    for current in reached:
        for own, bound in edges:
            if terms.key(own) != current:
                continue
            if not terms.free_names(bound) & unknown:
                found.append(machine.code(bound))
            elif terms.key(bound) not in reached:
                reached.append(terms.key(bound))
    return found


def _attempt(codes: Sequence[Code], state: State) -> list[Any]:
    """A bound may be ill formed where an earlier condition is false."""
    values = []
    for code in codes:
        with contextlib.suppress(*FAILURES):
            values.append(code(state))
    return values


def _usage_test(machine: Machine, variable: Node) -> Callable[[Any, State], bool]:
    """For a name with no type: it is like the members of what it is sought in, or else a number."""
    scope = machine.binder_of.get(variable, variable)
    collections = []
    for part in scope.walk():
        if terms.is_binary(part, "in", "!in") and terms.key(part["left"]) == variable.value:
            collections.append(machine.code(part["right"]))
        elif callee := machine.declarations.callee(part, machine.member):
            for formal, actual in zip(callee.all("parameter"), part.all("argument"), strict=False):
                if terms.key(actual) == variable.value:
                    return machine.type_test(formal["type"])

    def fits(value: Any, state: State) -> bool:
        members = (each for whole in _attempt(collections, state) for each in whole)
        return type(value) is type(next(members, 0))

    return fits


def _choices_of(machine: Machine, node: Node, conditions: Sequence[Node]) -> Choices:
    machine.binder_of.update(dict.fromkeys(node.all("variable"), node))
    return choices(machine, node.all("variable"), conditions)


def _quantifier(machine: Machine, node: Node) -> Code:
    rest, body = terms.bare(node["body"]), machine.code(node["body"])
    if node.value == "exists":
        some = _choices_of(machine, node, [rest])
        return lambda state: any(map(body, some(state)))
    conditions = []
    while terms.is_binary(rest, "==>"):
        conditions.append(rest["left"])
        rest = terms.bare(rest["right"])
    each = _choices_of(machine, node, conditions)
    return lambda state: all(map(body, each(state)))


def _comprehension(machine: Machine, node: Node) -> Code:
    each, name = _choices_of(machine, node, []), node["variable"].value
    key, body = (machine.code(node.get(role) or terms.read(name)) for role in ("key", "body"))
    if node.kind == "set-comprehension":
        return lambda state: frozenset(map(body, each(state)))
    return lambda state: Map({key(inner): body(inner) for inner in each(state)})


def _lambda(machine: Machine, node: Node) -> Code:
    names, body = terms.bound_by(node), machine.code(node["body"])

    def run(state: State) -> Any:
        captured = dict(state)
        return lambda *values: body(captured | dict(zip(names, values, strict=True)))

    return run


def such_that(
    machine: Machine, variables: Sequence[Node], condition: Node
) -> Callable[[State], State]:
    machine.binder_of.update(dict.fromkeys(variables, condition))
    each, holds = choices(machine, variables, [condition]), machine.code(condition)
    return lambda state: machine.random.choice([dict(one) for one in each(state) if holds(one)])


def _let(machine: Machine, node: Node) -> Code:
    body, patterns = machine.code(node["body"]), node.all("pattern")
    if node.value == ":|":
        choose = such_that(machine, patterns, node["value"])
        return lambda state: body(choose(state))
    values = machine.codes(node, "value")

    def run(state: State) -> Any:
        inner = dict(state)
        pairs = zip(patterns, values, strict=True)
        if node.value != ":=" or not all(matches(machine, p, v(state), inner) for p, v in pairs):
            raise UndefinedError
        return body(inner)

    return run


def _match(machine: Machine, node: Node) -> Code:
    subject = machine.code(node["subject"])
    cases = [(case["pattern"], machine.code(case["body"])) for case in node.all("case")]

    def run(state: State) -> Any:
        value = subject(state)
        for pattern, body in cases:
            if matches(machine, pattern, value, inner := dict(state)):
                return body(inner)
        raise UndefinedError

    return run


BUILDERS: dict[str, Callable[[Machine, Node], Code]] = {
    "quantifier": _quantifier,
    "set-comprehension": _comprehension,
    "map-comprehension": _comprehension,
    "lambda": _lambda,
    "let": _let,
    "match-expression": _match,
}
