"""Guesses termination measures, and keeps those that go down in every sampled step."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import FUNCTIONS
from insofar.search.execution.machine import Machine
from insofar.search.execution.values import HEAP, Data, State, UndefinedError, parts_of, size
from insofar.search.proofs.guesses.scope import Scope
from insofar.search.proofs.hints import Hint
from insofar.search.proofs.paths import Path, Walk, expression_paths
from insofar.search.proofs.samples import Samples

_MOST_STEPS = 200
_MOST_MEASURES = 6
_RANK = 100
Step = tuple[State, State]


def loop_measures(scope: Scope) -> list[Hint]:
    steps = [step for run in scope.runs for step in itertools.pairwise(run[:12])]
    steps = scope.machine.random.sample(steps, min(len(steps), _MOST_STEPS))
    guards = [terms.read(scope.guard), *(case["guard"] for case in scope.loop.all("case"))]
    found = _measures(scope.machine, steps, guards, scope.changed or scope.locals, scope.marks)
    return [Hint("clause", scope.loop, f"decreases {text}", _RANK) for text in found]


def recursion_measures(samples: Samples) -> list[Hint]:
    machine, member = samples.machine, samples.machine.member
    calls = list(recursive_calls(machine))
    steps = []
    for (call, path), state in itertools.product(calls, samples.starts):
        if all(machine.value(each, state) is not False for each in path.conditions):
            given = machine.declarations.bindings(call, member)
            values = {
                name: machine.value(path.reading(terms.read(text)), state)
                for name, text in given.items()
                if name in state
            }
            if UndefinedError not in values.values():
                steps.append((state, state | values))
    names = [each.value for each in member.all("parameter")]
    if owner := machine.declarations.receiver(member):
        names += [each.value for each in machine.declarations.fields(owner)] + ["this"]
    guards = [terms.read(each) for _, path in calls for each in path.conditions]
    lengths = [text for name in names for text in (f"|{name}|", f"{name}.Length")]
    found = _measures(
        machine, steps, guards + member.clauses("requires"), names, ["0", *names, *lengths]
    )
    # The samples show nothing of a call on another object, whose footprint is what shrinks.
    if owner and any(call["callee"].kind == "member" for call, _ in calls):
        fields = machine.declarations.fields(owner)
        sized = [f for f in fields if f.get("type") and f["type"].value in ("set", "seq")]
        found = [
            f"|{each.value}|" if each["type"].value == "seq" else each.value for each in sized
        ] + found
    return [Hint("clause", member, f"decreases {text}", _RANK) for text in found]


def recursive_calls(machine: Machine) -> Iterator[tuple[Node, Path]]:
    member, declarations = machine.member, machine.declarations
    if member.kind in FUNCTIONS:
        parts = list(expression_paths(declarations, member["body"], Path()))
    else:
        steps = Walk(declarations, [member["body"]]).steps
        parts = [(value, path) for node, path in steps for value in node.all("value")]
    return (
        (part, path)
        for part, path in parts
        if declarations.callee(part, member, member.kind) is member
    )


def _measures(
    machine: Machine,
    steps: Sequence[Step],
    guards: Sequence[Node],
    names: Sequence[str],
    marks: Sequence[str],
) -> list[str]:
    gaps = list(dict.fromkeys(gap for guard in guards for gap in _gaps(guard)))
    singles = [*gaps, *names, *(f"|{name}|" for name in names)]
    if not steps:
        return singles[: 2 * _MOST_MEASURES]
    numbers = [each for each in marks if type(machine.value(each, steps[0][0])) is int]
    singles += [_difference(a, b) for a, b in itertools.permutations(numbers, 2)]
    trends = {
        text: trend for text in dict.fromkeys(singles) if (trend := _trend(machine, text, steps))
    }
    found = [text for text, trend in trends.items() if all(trend)]
    moving = [
        text for text in dict.fromkeys(singles) if type(machine.value(text, steps[0][0])) is int
    ][:14]
    compound = [
        f"{terms.wrap(a, terms.SUM)} + {terms.wrap(b)}"
        for a, b in itertools.combinations(moving, 2)
    ]
    compound += [f"if {text} < 0 then {_difference('0', text)} else {text}" for text in moving]
    compound += [
        f"if {text} < 0 then {_difference(other, text)} else {text}"
        for text in moving
        for other in ("1", *numbers)
    ]
    found += [
        text
        for text in compound
        if len(found) < _MOST_MEASURES and all(_trend(machine, text, steps) or [False])
    ]
    flags = [
        text
        for guard in guards
        for part in terms.conjuncts(guard)
        for text in (part.text, terms.negation(part.text))
    ]
    flags += [f"!{name}" for name in names]
    trends |= {text: trend for text in flags if (trend := _trend(machine, text, steps))}
    for first, trend in trends.items():
        if any(trend) and not all(trend) and len(found) < _MOST_MEASURES:
            level = [step for step, fell in zip(steps, trend, strict=True) if not fell]
            found += [
                f"{first}, {text}"
                for text in singles
                if all(_trend(machine, text, level) or [False])
            ][:1]
    return found[:_MOST_MEASURES]


def _gaps(guard: Node) -> Iterator[str]:
    for part in guard.walk():
        for left, operator, right in terms.relations(part):
            if operator[0] != ">" and "in" not in operator:
                yield _difference(right.text, left.text)
            if operator[0] != "<" and "in" not in operator:
                yield _difference(left.text, right.text)


def _difference(left: str, right: str) -> str:
    if right == "0":
        return left
    start = "-" if left == "0" else f"{terms.wrap(left, terms.SUM)} - "
    return start + terms.wrap(right, terms.PRODUCT)


def _trend(machine: Machine, text: str, steps: Sequence[Step]) -> list[bool] | None:
    """For each step, whether it falls. None if it ever rises, or falls from below zero."""
    trend = []
    for step in steps:
        before, after = (_height(machine.value(text, state), state) for state in step)
        if before is None or after is None or after > before or after < before < 0:
            return None
        trend.append(after < before)
    return trend


def _height(value: Any, state: State) -> int | None:
    if type(value) is Data:
        return 1 + sum(
            _height(each, state) or 0 for each in parts_of(value, state[HEAP]) if type(each) is Data
        )
    if type(value) in (int, bool):
        return int(value)
    return size(value) if isinstance(value, tuple | frozenset | dict) else None
