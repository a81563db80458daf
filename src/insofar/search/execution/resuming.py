"""Runs a method onwards from the head of one of its loops, in a state that it may never reach."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from insofar.core.syntax import Node
from insofar.search.declarations import LOOPS
from insofar.search.execution.statements import Jump, Runner
from insofar.search.execution.values import State

if TYPE_CHECKING:
    from insofar.search.execution.machine import Machine


class Resumer(Runner):
    """`watch` is given the state at each later head of a loop, and at each `assert` or `assume`."""

    def __init__(self, machine: Machine, watch: Callable[[Node, State], None]) -> None:
        super().__init__(machine)
        self._watch = watch
        # The way in to the loop, outermost first. Nothing runs until it has been followed.
        self._way: list[Node] = []

    def resume(self, loop: Node, state: State) -> State:
        around = list(self._machine.declarations.around(loop))
        self._way = [*reversed(around[: around.index(self._machine.member)]), loop]
        state = dict(state)
        with contextlib.suppress(Jump):
            self._run(self._way[0], state)
        return state

    def invoke(self, method: Node, this: Any, values: Sequence[Any], state: State) -> list[Any]:
        return Runner(self._machine).invoke(method, this, values, state)

    def _run(self, node: Node, state: State) -> None:
        if not self._way:
            if node.kind in ("assert", "assume", "expect"):
                self._watch(node, state)
            super()._run(node, state)
        elif node in self._way:
            if node.kind in (*LOOPS, "label", "block"):
                super()._run(node, state)
            elif node.kind == "case":
                self._sequence(node.children, state)
            else:
                self._run(self._next(node), state)

    def _next(self, node: Node) -> Node:
        return self._way[self._way.index(node) + 1]

    def _first_count(self, loop: Node, state: State) -> int:
        if not self._way:
            return super()._first_count(loop, state)
        # Within the body of a `downto`, the counter has already taken its step.
        is_within = loop is not self._way[-1] and loop.value == "downto"
        return int(state[loop["variable"].value]) + is_within

    def _trip(self, node: Node, state: State, counter: str, stop: int | None) -> bool:
        if not self._way:
            self._watch(node, state)
        elif node is self._way[-1]:
            self._way = []
        else:
            if node.value == "downto":
                state[counter] -= 1
            self._run(self._next(node), state)
            return True
        return super()._trip(node, state, counter, stop)
