"""Changes a sequence, set or map in place, where nothing else can see it.

Containers are shared freely and never changed, except by a variable that *owns* one: it was given
a new container, and has not handed it on since. Items are never owned, so they need no care.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from insofar.compiler.front.program import Program
from insofar.compiler.terms import (
    ABSENT,
    LOOPS,
    Term,
    Variable,
    assign,
    assigned_in,
    assigned_pairs,
    block,
    ends_in_jump,
    read,
)
from insofar.compiler.types import COLLECTIONS, Type

# None stands for a place that is never reached.
_Owned = frozenset[Variable] | None
# These take only items from their first operand, as the binary operators do from both.
_REBUILDS = ("slice", "update", "copy", "Keys", "Values", "Items", "multiset-of")
_OPENS_FIRST = ("index", *_REBUILDS)
_NEW = (*COLLECTIONS, *_REBUILDS, "+", "-", "*", "set-of", "map-of", "tabulate")


def with_updates_in_place(program: Program, body: Term, check_time: Callable[[], None]) -> Term:
    return _Ownership(program, check_time).block(body, frozenset())[0]


def _meet(*states: _Owned) -> _Owned:
    reached = [each for each in states if each is not None]
    return frozenset.intersection(*reached) if reached else None


class _Ownership:
    def __init__(self, program: Program, check_time: Callable[[], None]) -> None:
        self._program, self._check_time = program, check_time
        self._jumps: dict[tuple[str, object], list[_Owned]] = defaultdict(list)
        # What each loop was seen to hand on. It only grows, so nested loops cost no more passes.
        self._lost: dict[Term, set[Variable]] = defaultdict(set)

    def block(self, body: Term, owned: _Owned) -> tuple[Term, _Owned]:
        statements = []
        for statement in body.args:
            self._check_time()
            new, after = self._statement(statement, owned or frozenset())
            statements += new
            owned = owned if owned is None else after
        return block(statements), owned

    def _statement(self, term: Term, owned: frozenset[Variable]) -> tuple[list[Term], _Owned]:
        match term.op:
            case "return" | "break" | "continue":
                self._jumps[term.op, term.data].append(owned)
                return [term], None
            case "when":
                (then, first), (otherwise, second) = (self.block(b, owned) for b in term.args[1:])
                return [replace(term, args=[term.args[0], then, otherwise])], _meet(first, second)
            case "while" | "for" | "labelled":
                return self._loop(term, owned)
            case "assign":
                pairs = assigned_pairs(term)
                if len(pairs) == 1 and (changes := self._changes(*pairs[0], owned)):
                    return changes, owned - self._handed_on(pairs[0][1])
                leaked = {each for _, value in pairs for each in self._handed_on(value)}
                new = {
                    target.data
                    for target, value in pairs
                    if target.op == "variable" and target.type.is_container and value.op in _NEW
                }
                return [term], (owned - leaked - assigned_in(term)) | new
        return [term], owned - self._handed_on(term.args[-1]) - assigned_in(term)

    def _loop(self, loop: Term, owned: frozenset[Variable]) -> tuple[list[Term], _Owned]:
        """A variable that the loop keeps on changing gets its own copy first."""
        place = -2 if loop.op == "for" else -1
        wanted = [
            target.data
            for each in loop.walk()
            if each.op == "assign" and len(each.args) == 2
            for target, value in assigned_pairs(each)
            if target.op == "variable" and self._changes(target, value, frozenset([target.data]))
        ]
        wanted = [v for v in dict.fromkeys(wanted) if _first_use(v, loop.args[place]) == "read"]
        while True:
            head = owned.union(wanted) - self._lost[loop]
            for jump in ("break", "continue"):
                self._jumps[jump, loop.data] = []
            body, end = self.block(loop.args[place], head)
            again = _meet(head, *self._jumps["continue", loop.data], end)
            if again == head or again is None:
                break
            self._lost[loop] |= head - again
        args = list(loop.args)
        args[place] = body
        copies = [
            assign(read(each), Term("copy", each.type, [read(each)]))
            for each in wanted
            if each in head - owned
        ]
        return [*copies, replace(loop, args=args)], _meet(head, *self._jumps["break", loop.data])

    def _changes(self, target: Term, value: Term, owned: frozenset[Variable]) -> list[Term]:
        """Statements that do in place what `target := value` does, if there are any."""
        if target.op != "variable" or target.data not in owned or not target.type.is_container:
            return []
        variable, kind = target.data, target.type.kind
        if variable in self._handed_on(value):
            return []
        steps: list[tuple[str, list[Term]]] = []
        while not value.reads(variable):
            if value.op == "+" and kind == "seq" and value.args[1].reads(variable):
                steps.insert(0, ("prepend", value.args[:1]))
                value = value.args[1]
                continue
            if value.op in ("+", "-") or (value.op == "update" and kind != "multiset"):
                steps.insert(0, (value.op, value.args[1:]))
            elif value.op == "slice" and value.args[0].type.kind == "seq":
                ends = zip(("drop", "keep"), value.args[1:], strict=True)
                steps[:0] = [(cut, [end]) for cut, end in ends if end is not ABSENT][::-1]
            else:
                return []
            value = value.args[0]
        later = [each for _, operands in steps[1:] for each in operands]
        if len(steps) > 1 and all(operator == "update" for operator, _ in steps):
            # One assignment to many places works out its values first, and its indices as it goes.
            steps, later = [("update", steps[0][1] + later)], later[::2]
        if variable in block(later).variables():
            return []
        return [Term("change", args=[target, *rest], data=operator) for operator, rest in steps]

    def _handed_on(self, value: Term) -> set[Variable]:
        """The variables whose own containers the value, or an array that it fills, may hold."""
        return set(self._held(value, [value.type, *self._arrays_in(value)]))

    def _arrays_in(self, value: Term) -> Iterator[Type]:
        for argument in value.args if value.op == "call" else ():
            yield from (each for each in self._program.parts(argument.type) if each.kind == "array")

    def _held(self, term: Term, holders: list[Type]) -> Iterator[Variable]:
        parts = {part for each in holders for part in self._program.parts(each)}
        if any(part.kind == "arrow" for part in parts):
            yield from term.variables()
            return
        pending = [term] if any(part.is_container for part in parts) else []
        while pending:
            term = pending.pop()
            if term.op == "variable" and term.type in parts:
                yield term.data
            if term.op in ("size", "in", "!in", "==", "!="):
                continue
            opened = len(term.args) if term.op in ("+", "-", "*") else term.op in _OPENS_FIRST
            pending += [
                each for at, each in enumerate(term.args) if at >= opened or each.op != "variable"
            ]


def _first_use(variable: Variable, body: Term) -> Literal["read", "set"] | None:
    """One that may be read first has a value on the way in. None if some path leaves it alone."""
    for statement in body.args:
        blocks = [each for each in statement.args if each.op == "block"]
        own = [each for each in statement.args if each.op != "block"]
        count = {"assign": len(own) // 2, "unpack": len(own) - 1}.get(statement.op, 0)
        inputs = [each for each in own[:count] if not each.reads(variable)] + own[count:]
        inner = [_first_use(variable, each) for each in blocks]
        if variable in block(inputs).variables() or "read" in inner:
            return "read"
        if len(inputs) < len(own) or (statement.op not in LOOPS and set(inner) == {"set"}):
            return "set"
    return "set" if ends_in_jump(body) else None
