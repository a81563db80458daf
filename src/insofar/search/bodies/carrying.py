"""Carries a recurrence's value from one turn of a loop to the next, in place of a fresh call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from insofar.search.bodies.arithmetic import ZERO, minus, plus
from insofar.search.bodies.printing import show
from insofar.search.bodies.reading import Specification, default_value
from insofar.search.bodies.recurrences import Recurrence, position_of, recurrence, slice_facts
from insofar.search.bodies.terms import (
    ABSENT,
    Term,
    all_of,
    binary,
    conjuncts,
    name,
    outside_binders,
    rewrite,
    substitute,
)

if TYPE_CHECKING:
    from insofar.search.bodies.writer import Writer


@dataclass(frozen=True)
class _Value:
    """`defined` says at which turns the call meets its precondition."""

    variable: str
    call: Term
    rule: Recurrence
    defined: Term


class Carried:
    """Declares its variables at once. `terms` are the loop's, with wrapper functions opened."""

    def __init__(
        self, writer: Writer, terms: Sequence[Term], counter: Term, low: Term, high: Term
    ) -> None:
        self._writer, self._counter, self._low, self._high = writer, counter, low, high
        self._values: list[_Value] = []
        specification = writer.helpers.specification
        opened = [] if writer.plain else [open_wrappers(specification, each) for each in terms]
        for call in dict.fromkeys(part for each in opened for part in outside_binders(each)):
            self._consider(call)
        self.terms = opened if self._values else []
        self.invariants = [
            binary(
                "==>", self._ready(each), binary("==", name(each.variable), self._before(each.call))
            )
            for each in self._values
        ]

    def advance(self) -> None:
        writer = self._writer
        for each in self._values:
            with writer.block(f"if {writer.guard(all_of((self._ready(each), each.defined)))}"):
                for fact in slice_facts(each.rule.function.applied(each.call.args)):
                    writer.line(f"assert {show(fact)};")
                writer.assign(each.variable, each.rule.step(each.call, [name(each.variable)]))
            otherwise = (
                f"else if {writer.guard(each.defined)}" if conjuncts(each.defined) else "else"
            )
            with writer.block(otherwise):
                writer.assign(each.variable, each.call)
            # Naming the call lets Dafny use it as a witness.
            holds = binary("==>", each.defined, binary("==", name(each.variable), each.call))
            writer.line(f"assert {show(holds)};")
            writer.known[each.call] = name(each.variable)

    def _before(self, term: Term) -> Term:
        return substitute(term, {self._counter.value: plus(self._counter, -1)})

    def _ready(self, value: _Value) -> Term:
        return all_of((binary(">", self._counter, self._low), self._before(value.defined)))

    def _consider(self, call: Term) -> None:
        function = self._writer.helpers.specification.callee(call)
        rule = function and recurrence(function)
        if not function or not rule or (rule.direction, rule.window) != (1, 1):
            return
        arguments = dict(zip(function.parameters, call.args, strict=True))
        moving = arguments.pop(rule.parameter)
        others = list(arguments.values())
        if rule.sliced and (moving.kind != "slice" or moving.args[1] not in (ABSENT, ZERO)):
            return
        position = position_of(moving, 1) if rule.sliced else moving
        start, variable = default_value(function.result_type), self._counter.value
        fixed = all(variable not in each.free for each in (*others, minus(position, self._counter)))
        if not fixed or start is None:
            return
        needs = conjuncts(all_of(function.clauses("requires")))
        limits = [
            substitute(each, {**arguments, rule.parameter: moving})
            for each in needs
            if rule.parameter in each.free and not rule.sliced
        ]
        if function.parameters[rule.parameter] == "nat":
            limits.append(binary("<=", ZERO, moving))
        defined = all_of(each for each in limits if not self._always(each))
        carried = self._writer.names.fresh("running")
        self._writer.line(f"var {carried}: {function.result_type} := {show(start)};")
        self._values.append(_Value(carried, call, rule, defined))

    def _always(self, limit: Term) -> bool:
        """Whether a bound on the counter plainly holds through the whole range."""
        if not limit.is_binary("<", "<=", ">", ">="):
            return False
        small, large = limit.args if limit.value[0] == "<" else limit.args[::-1]
        end = self._low if self._counter.value in large.free else plus(self._high, -1)
        room = minus(*(substitute(each, {self._counter.value: end}) for each in (large, small)))
        return room.integer is not None and room.integer >= (len(limit.value) == 1)


def open_wrappers(specification: Specification, term: Term) -> Term:
    """Opens each function that is not recursive itself, but calls one that is."""

    def rule(part: Term) -> Term | None:
        function = specification.callee(part)
        if not function or specification.is_recursive(function):
            return None
        inner = (specification.functions[each] for each in specification.reach(function))
        wraps = any(map(specification.is_recursive, inner))
        return rewrite(function.applied(part.args), rule) if wraps else None

    return rewrite(term, rule)
