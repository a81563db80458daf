"""Which statements may be added to the task's own: those that it cannot tell are there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from insofar.core.guard.findings import Remark, quoted
from insofar.core.guard.scopes import last_name
from insofar.core.guard.trust import LOOPS
from insofar.core.syntax import Node

_INERT = (
    *("assert", "calc", "reveal", "hide", "label", "block", "opaque-block", "forall"),
    *("if", "if-cases", "match", *LOOPS),
)


@dataclass(frozen=True)
class Place:
    """`ghost` if no statement here is compiled. `free` in a lemma, past all of the task's steps."""

    ghost: bool = False
    free: bool = False
    in_new_loop: bool = False
    new_labels: frozenset[str] = frozenset()


class Hints:
    def __init__(
        self, candidate: Node, originals: Mapping[Node, Node], bound: Mapping[Node, Node]
    ) -> None:
        members = [node for node in candidate.walk() if node.role == "member"]
        # Going by the last name alone can only mistake a lemma for a method.
        self._methods = {"MoveNext", *(each.value for each in members if each.kind == "method")}
        declared = (node for node in candidate.walk() if node.kind == "declare")
        patterns = (each for node in declared if node not in originals for each in node.children)
        self._own_variables = {
            node
            for each in patterns
            if each.role in ("variable", "pattern")
            for node in each.walk()
        }
        self._bound = bound

    def faults(self, node: Node, place: Place) -> Iterator[Remark]:
        """Of a new node and all below it."""
        pending = [(node, place)]
        while pending:
            node, place = pending.pop()
            if reason := self._fault(node, place):
                yield Remark(node.start, f"{quoted(node)} {reason}")
                continue
            if node.kind in LOOPS:
                place = replace(place, in_new_loop=True)
            elif node.kind == "label" and node.get("body"):
                place = replace(place, new_labels=place.new_labels | {node.value})
            # A variable within a new statement is seen by nothing that is compiled.
            pending += [(child, replace(place, ghost=True)) for child in node.children]

    def _fault(self, node: Node, place: Place) -> str:
        if node.kind == "modifies":
            return "changes a frame, which is a part of the specification"
        if node.role != "statement" or node.kind in _INERT:
            return ""
        if node.kind in ("break", "continue"):
            single = len(node.parts) == 2 and place.in_new_loop
            return "" if single or node.value in place.new_labels else "skips steps of the task"
        if node.kind == "return" or node.value == ":-":
            return "" if place.free else "can skip steps of the task"
        if node.kind in ("call-statement", "declare", "assign"):
            return self._effect(node, place)
        return "is code, not proof"

    def _effect(self, statement: Node, place: Place) -> str:
        for value in statement.all("value"):
            if value.kind == "new":
                return "allocates, which is code, not proof"
            calls = value.kind in ("call", "paren") and last_name(value) in self._methods
            if calls and not place.free:
                return "calls a method, which is code, not proof"
        if statement.kind == "declare" and not (place.ghost or statement.has("ghost")):
            return "is code, not proof; a proof's variables are declared with `ghost var`"
        for target in statement.all("target"):
            is_new = self._bound.get(target) in self._own_variables
            if not (is_new or place.free or target.text == "_"):
                return "changes the task's state; a proof may assign only its own variables"
        return ""
