"""Small random values, and states that meet a member's preconditions."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.execution.expressions import literal_value
from insofar.search.execution.statements import Runner
from insofar.search.execution.values import (
    FAILURES,
    HEAP,
    OLD,
    Data,
    Heap,
    Map,
    Multiset,
    Reference,
    State,
    UndefinedError,
)

if TYPE_CHECKING:
    from insofar.search.execution.machine import Machine

_TRIES = 60
_DEEPEST = 4
_LENGTHS = (0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7)
_SPANS = ((0, 1), (0, 2), (0, 4), (0, 7), (1, 7), (-3, 3), (-4, 7), (-9, 12))


class Inputs:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._random = machine.random
        users = [machine.member, *machine.declarations.reached_from(machine.member)]
        literals = [
            part for user in users for part in user.walk() if part.kind in ("int", "char", "string")
        ]
        values = [literal_value(each) for each in literals]
        self._numbers = [each for each in values if type(each) is int and 2 < each < 300]
        self._characters = [c for each in values if type(each) is not int for c in each][:20]
        self._choose_style()

    def starts(self, member: Node, tries: int) -> Iterator[State]:
        """States that meet the preconditions. One that nearly does is changed bit by bit."""
        conditions = [part for each in member.clauses("requires") for part in terms.conjuncts(each)]
        owner = self._machine.declarations.receiver(member)
        names = [each.value for each in member.all("parameter")] + ["this"] * bool(owner)
        while tries > 0:
            self._choose_style()
            state: State = {HEAP: Heap(), OLD: Heap()}
            met, changing = -1, names
            for _ in range(_TRIES):
                tries -= 1
                trial = dict(state)
                with contextlib.suppress(*FAILURES):
                    self._machine.refuel()
                    for name in changing:
                        trial[name] = self._argument(member, name, trial)
                    trial[OLD] = trial[HEAP]
                    if (score := self._conditions_met(conditions, trial)) >= met:
                        state, met = trial, score
                if met == len(conditions):
                    yield state
                    break
                if met >= 0 and names:
                    used = terms.free_names(conditions[met])
                    blamed = [name for name in names if name in used or name == "this"] or names
                    changing = self._random.sample(blamed, self._random.randint(1, len(blamed)))
                    self._choose_style()

    def any(
        self,
        declared: Node | None,
        state: State,
        depth: int = 0,
        generic: Mapping[str, Node] | None = None,
    ) -> Any:
        """A value of a type, or a number if there is no type. It may add to the state's heap."""
        if declared is None:
            return self._number()
        if depth > 3 * _DEEPEST:
            raise UndefinedError
        name, arguments = declared.value.removesuffix("?"), declared.all("argument")
        if generic and name in generic:
            return self.any(generic[name], state, depth + 1)

        def argument(position: int = 0) -> Any:
            return self.any(arguments[position] if arguments else None, state, depth + 1, generic)

        if declared.kind == "arrow-type":
            return functools.cache(lambda *_: self.pure(declared["to"]))
        if declared.kind == "tuple-type":
            fields = tuple(map(argument, range(len(arguments))))
            return fields[0] if len(fields) == 1 else Data(None, fields)
        length = self._length if self._same_lengths else self._random.choice(_LENGTHS)
        length = min(length, 3) if depth else length
        if name.startswith("array") and not self._machine.declarations.type_named(name, None):
            shape = (
                tuple(self._random.randint(0, 3) for _ in range(int(name[5:])))
                if name[5:]
                else (length,)
            )
            contents = self._arranged([argument() for _ in range(math.prod(shape))])
            state[HEAP] = state[HEAP].updated(array := Reference(shape=shape), contents)
            return array
        match name:
            case "seq":
                return self._arranged([argument() for _ in range(length)])
            case "string":
                return self._arranged([self.character() for _ in range(length)])
            case "set" | "iset" | "multiset":
                return (Multiset if name == "multiset" else frozenset)(
                    argument() for _ in range(length)
                )
            case "map" | "imap":
                return Map({argument(): argument(1) for _ in range(length)})
            case "bool":
                return self._random.random() < 0.5
            case "char":
                return self.character()
            case "real":
                return Fraction(self._number(), self._random.choice((1, 1, 2)))
        if named := self._machine.declarations.type_named(name, self._machine.member):
            if declared.value.endswith("?") and self._random.random() < 0.25 * (depth + 1):
                return None
            given = dict(
                zip((each.value for each in named.all("type_parameter")), arguments, strict=False)
            )
            given = {
                formal: (generic or {}).get(each.value, each) for formal, each in given.items()
            }
            return self.of_declared_type(named, state, depth, given)
        return abs(self._number()) if name == "nat" or name.startswith("bv") else self._number()

    def pure(self, declared: Node) -> Any:
        return self.any(declared, {HEAP: Heap(), OLD: Heap()})

    def blank(self, owner: Node, state: State, depth: int = _DEEPEST) -> Reference:
        """An object whose fields hold anything."""
        fields: dict[str, Any] = {}
        for each in self._machine.declarations.fields(owner):
            if not each.get("value"):
                fields[each.value] = None
                with contextlib.suppress(*FAILURES):
                    fields[each.value] = self.any(each.get("type"), state, depth)
        state[HEAP] = state[HEAP].updated(this := Reference(owner), fields)
        return this

    def results_of(self, callee: Node, state: State) -> State:
        """For a declaration with no body: any results that meet its postconditions."""
        if callee.clauses("modifies"):
            raise UndefinedError
        conditions = [part for each in callee.clauses("ensures") for part in terms.conjuncts(each)]
        for _ in range(_TRIES):
            self._choose_style()
            trial = dict(state)
            for each in callee.all("result"):
                trial[each.value] = self.any(each["type"], trial)
            if self._conditions_met(conditions, trial) == len(conditions):
                return trial
        raise UndefinedError

    def result_of(self, function: Node, state: State) -> Any:
        if result := function.get("result"):
            return self.results_of(function, state)[result.value]
        declared = function.get("type")
        return self.pure(declared) if declared else self._random.random() < 0.5

    def _argument(self, member: Node, name: str, state: State) -> Any:
        if name == "this":
            owner = self._machine.declarations.home(member)
            if member.kind == "constructor":
                return self.blank(owner, state)
            return self.of_declared_type(owner, state, 0, {})
        for each in member.clauses("requires"):
            for left, operator, right in (
                r for part in terms.conjuncts(each) for r in terms.relations(part)
            ):
                sides = {terms.key(left): right, terms.key(right): left}
                if operator == "==" and name in sides and self._random.random() < 0.8:
                    with contextlib.suppress(*FAILURES):
                        return self._machine.code(sides[name])(state)
        return self.any(next(p["type"] for p in member.all("parameter") if p.value == name), state)

    def _conditions_met(self, conditions: Sequence[Node], state: State) -> int:
        met = 0
        with contextlib.suppress(*FAILURES):
            while met < len(conditions) and self._machine.code(conditions[met])(state):
                met += 1
        return met

    def of_declared_type(
        self, named: Node, state: State, depth: int, generic: Mapping[str, Node]
    ) -> Any:
        if named.kind in ("class", "trait"):
            return self._object(named, state, depth)
        if variants := named.all("constructor"):
            if depth >= _DEEPEST or (depth and self._random.random() < 0.15):
                least = min(len(each.all("parameter")) for each in variants)
                variants = [each for each in variants if len(each.all("parameter")) == least]
            weights = [1 + len(each.all("parameter")) for each in variants]
            [variant] = self._random.choices(variants, weights)
            parameters = variant.all("parameter")
            return Data(
                variant, tuple(self.any(p["type"], state, depth + 1, generic) for p in parameters)
            )
        if (variable := named.get("variable")) is None:
            return self.any(named.get("type"), state, depth, generic)
        for _ in range(_TRIES):
            value = self.any(variable.get("type"), state, depth, generic)
            if self._conditions_met([named["constraint"]], {**state, variable.value: value}):
                return value
            self._choose_style()
        raise UndefinedError

    def _object(self, owner: Node, state: State, depth: int) -> Reference:
        """One that a constructor and a few methods made is more likely to be valid."""
        members = [
            each for each in owner.all("member") if each.get("body") and not each.has("static")
        ]
        constructors = [each for each in members if each.kind == "constructor"]
        if depth > _DEEPEST:
            raise UndefinedError
        if depth or not constructors or self._random.random() < 0.3:
            return self.blank(
                owner, state, depth + 1 if depth else 0 if self._is_flat(owner) else 1
            )
        this = self.blank(owner, state)
        methods = [each for each in members if each.kind == "method" and each.clauses("modifies")]
        calls = self._random.choices(methods, k=self._length) if methods else []
        for each in (self._random.choice(constructors), *calls):
            with contextlib.suppress(*FAILURES):
                values = [self.any(p["type"], state, 1) for p in each.all("parameter")]
                Runner(self._machine).invoke(each, this, values, state)
        return this

    def _is_flat(self, owner: Node) -> bool:
        declarations = self._machine.declarations
        parts = (part for each in declarations.fields(owner) for part in each.walk())
        return not any(
            declarations.find(part.value.rstrip("?"), None, "class", "trait") for part in parts
        )

    def _choose_style(self) -> None:
        self._span = self._random.choice(_SPANS)
        self._length = self._random.choice(_LENGTHS)
        self._same_lengths = self._random.random() < 0.3
        self._order = self._random.choice(
            ("any",) * 5 + ("sorted", "sorted", "distinct", "mirrored")
        )

    def _number(self) -> int:
        if self._numbers and self._random.random() < 0.1:
            return int(self._random.choice(self._numbers)) + self._random.choice((-1, 0, 0, 1))
        return self._random.randint(*self._span)

    def character(self) -> str:
        if self._characters and self._random.random() < 0.6:
            return str(self._random.choice(self._characters))
        return self._random.choice("abcA1 zQ"[: 2 + self._span[1]])

    def _arranged(self, items: list[Any]) -> tuple[Any, ...]:
        if self._order == "distinct":
            spare = (
                [each for each in range(12) if each not in items]
                if items and type(items[0]) is int
                else []
            )
            self._random.shuffle(spare)
            items = [
                spare.pop() if spare and each in items[:n] else each for n, each in enumerate(items)
            ]
        if self._order == "mirrored":
            items = [items[min(n, len(items) - 1 - n)] for n in range(len(items))]
        elif self._order == "sorted" or (self._order == "distinct" and self._length % 2):
            with contextlib.suppress(TypeError):
                items = sorted(items)
        return tuple(items)
