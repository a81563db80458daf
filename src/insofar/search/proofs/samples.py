"""States that a member really reaches, and near misses of them."""

from __future__ import annotations

import contextlib
import itertools
import time
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from insofar.search.declarations import LOOPS
from insofar.search.execution.machine import Machine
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
)

_RUNS = 150
_TRIES = 4000
_SECONDS = 2.0


class Samples:
    def __init__(self, machine: Machine) -> None:
        member, runner = machine.member, Runner(machine)
        self.machine = machine
        self.starts: list[State] = []
        self.ends: list[State] = []
        runs = _RUNS if member.all("parameter") or machine.declarations.receiver(member) else 3
        deadline, machine.deadline = (
            machine.deadline,
            min(machine.deadline, time.monotonic() + _SECONDS),
        )
        with contextlib.suppress(TimeoutError):
            for state in itertools.islice(machine.inputs.starts(member, _TRIES), runs):
                self.starts.append(state)
                if member.kind in ("method", "lemma", "constructor") and member.get("body"):
                    machine.refuel(4)
                    with contextlib.suppress(*FAILURES):
                        self.ends.append(runner.call(member, state))
        machine.deadline = deadline
        self.before = runner.before
        self.runs = {each: runner.visits[each] for each in member.walk() if each.kind in LOOPS}


def near_misses(
    machine: Machine, states: Sequence[State], names: Sequence[str], heap: bool, count: int
) -> list[State]:
    """States with one or two values disturbed: most cannot be reached, so invariants fail."""
    random, found = machine.random, []
    for _ in range(count if states else 0):
        state = dict(random.choice(states))
        for _ in range(random.choice((1, 1, 1, 2))):
            cells = state[HEAP].cells
            places: list[Any] = [
                *(name for name in names if name in state),
                *(cells if heap else ()),
            ]
            if not places:
                return []
            place = random.choice(places)
            with contextlib.suppress(*FAILURES):
                if type(place) is Reference:
                    state[HEAP] = state[HEAP].updated(place, _disturbed_cell(machine, cells[place]))
                elif random.random() < 0.2 and type(state[place]) is not Reference:
                    state[place] = random.choice(states)[place]
                else:
                    state[place] = _disturbed(machine, state[place])
        found.append(state)
    return found


def _disturbed_cell(machine: Machine, contents: Any) -> Any:
    if type(contents) is dict:
        name = machine.random.choice(list(contents))
        return {**contents, name: _disturbed(machine, contents[name])}
    items = list(contents)
    first, second = (machine.random.randrange(len(items)) for _ in range(2))
    if machine.random.random() < 0.4:
        items[first], items[second] = items[second], items[first]
    else:
        items[first] = _disturbed(machine, items[first])
    return tuple(items)


def _disturbed(machine: Machine, value: Any) -> Any:
    random, kind = machine.random, type(value)
    if kind is bool:
        return not value
    if kind in (int, Fraction):
        return value + random.choice((-1, 1, -1, 1, -2, 2, -5, 5))
    if kind is str:
        return machine.inputs.character()
    if kind is Data and value.variant and (not value.fields or random.random() < 0.3):
        return machine.inputs.of_declared_type(
            machine.declarations.home(value.variant), {HEAP: Heap(), OLD: Heap()}, 2, {}
        )
    if kind is Data:
        return Data(value.variant, _disturbed_cell(machine, value.fields))
    if kind is Map:
        key = random.choice(list(value))
        rest = {each: item for each, item in value.items() if each != key}
        changes: tuple[dict[Any, Any], ...] = (
            {},
            {key: _disturbed(machine, value[key])},
            {_disturbed(machine, key): value[key]},
        )
        return Map(rest | random.choice(changes))
    if kind not in (tuple, frozenset, Multiset):
        return value
    items = list(value.elements()) if kind is Multiset else list(value)
    extra = random.choice(items)
    options = (items[:-1], items[1:], [*items, extra], [*items, _disturbed(machine, extra)])
    return kind(random.choice((*options, _disturbed_cell(machine, tuple(items)))))
