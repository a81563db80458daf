"""What the guards on the way to each statement say about one variable.

The answer is a list of cubes. A cube is a set of atoms, each true or false, and at least one
cube holds whenever the statement is reached.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import TypeAlias

from insofar.core import ir

from .index import Index, Site

Cube: TypeAlias = frozenset[tuple[ir.Apply, bool]]
Cubes: TypeAlias = tuple[Cube, ...]

ANYTHING: Cubes = (frozenset(),)
_MAX_CUBES = 12
_TESTS: dict[str, Callable[[int], bool]] = {
    "truthy": lambda number: number > 0,
    "falsy": lambda number: number <= 0,
    "none": lambda number: number == 0,
    "some": lambda number: number != 0,
}


def either(*options: Iterable[Cube]) -> Cubes:
    cubes = list(dict.fromkeys(cube for option in options for cube in option))
    if len(cubes) > 1:
        for cube in list(cubes):
            for atom, holds in cube:
                if holds and (cube - {(atom, True)}) | {(atom, False)} in cubes:
                    cubes.append(cube - {(atom, True)})
        cubes = [c for c in dict.fromkeys(cubes) if not any(other < c for other in cubes)]
    if len(cubes) > _MAX_CUBES:
        return (frozenset.intersection(*cubes),)
    return tuple(cubes)


def both(first: Cubes, second: Cubes) -> Cubes:
    if second is ANYTHING:
        return first
    return either(
        a | b for a in first for b in second if not any((atom, not holds) in a for atom, holds in b)
    )


class Guards:
    def __init__(self, index: Index, subject: ir.Term) -> None:
        self._subject = subject
        self._at: dict[int, Cubes] = {}
        self._exits: dict[str | None, Cubes] = {}
        # What holds if another variable passes a test.
        self._flags: dict[tuple[ir.Term, str], Cubes] = {}
        self._run(index.body, ANYTHING)

    def at(self, site: Site) -> Cubes:
        return self._at.get(id(site.statement), ())

    def _run(self, body: tuple[ir.Statement, ...], state: Cubes) -> Cubes:
        for statement in body:
            if not state:
                break
            self._at[id(statement)] = state
            state = self._step(statement, state)
        return state

    def _step(self, statement: ir.Statement, state: Cubes) -> Cubes:
        if isinstance(statement, ir.Assume):
            condition = statement.condition
            if isinstance(condition, ir.Op) and condition.operator == "==>":
                self._note_flag(*condition.operands)
                return state
            match condition:
                case ir.Apply("Truthy", (value,)):
                    self._flags[value, "falsy"] = self._flags[value, "none"] = ()
                case ir.Op("!=", (value, _)):
                    self._flags[value, "none"] = ()
            return both(state, self._when(condition, True))
        if isinstance(statement, ir.Assign) and not isinstance(statement.value, ir.Apply):
            for test in _TESTS:
                taken = both(state, self._passes(statement.value, test))
                key = (statement.target, test)
                self._flags[key] = either(self._flags.get(key, ()), taken)
        elif isinstance(statement, ir.If):
            arms = ((statement.then, True), (statement.otherwise, False))
            return either(
                *(
                    self._run(arm, both(state, self._when(statement.condition, way)))
                    for arm, way in arms
                )
            )
        elif isinstance(statement, ir.Block):
            return either(self._run(statement.body, state), self._exits.pop(statement.label, ()))
        elif isinstance(statement, ir.Loop):
            self._run(statement.body, state)
            return ()
        elif isinstance(statement, ir.Exit):
            self._exits[statement.label] = either(self._exits.get(statement.label, ()), state)
            return ()
        return state

    def _note_flag(self, premise: ir.Term, facts: ir.Term) -> None:
        test = "falsy" if isinstance(premise, ir.Op) else "truthy"
        tested = premise.operands[0] if isinstance(premise, ir.Op) else premise
        found = self._when(facts, True)
        if isinstance(tested, ir.Apply) and found != ANYTHING:
            key = (tested.arguments[0], test)
            self._flags[key] = both(self._flags.get(key, ANYTHING), found)

    def _passes(self, value: ir.Term, test: str) -> Cubes:
        if isinstance(value, ir.Int):
            return ANYTHING if _TESTS[test](value.value) else ()
        return self._flags.get((value, test), ANYTHING)

    def _when(self, term: ir.Term | None, truth: bool) -> Cubes:
        match term:
            case ir.Bool(value):
                return ANYTHING if value == truth else ()
            case ir.Apply("Truthy", (value,)):
                return self._passes(value, "truthy" if truth else "falsy")
            case ir.Apply(_, (subject, *_)) if subject == self._subject:
                return (frozenset({(term, truth)}),)
            case ir.Op("!", (operand,)):
                return self._when(operand, not truth)
            case ir.Op("&&" | "||" as operator, operands):
                parts = [self._when(operand, truth) for operand in operands]
                return reduce(both, parts) if (operator == "&&") == truth else either(*parts)
            case ir.Op("!=", (value, ir.Int(0))):
                return self._passes(value, "some" if truth else "none")
        return ANYTHING
