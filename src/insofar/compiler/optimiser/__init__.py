"""Rewrites a routine into statements that Python runs fast, and that give the same values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from insofar.compiler.front.program import Program
from insofar.compiler.optimiser.counting import with_counting_loops
from insofar.compiler.optimiser.flattening import flattened
from insofar.compiler.optimiser.simplifying import simplified
from insofar.compiler.optimiser.tail_calls import without_tail_calls
from insofar.compiler.optimiser.updates import with_updates_in_place
from insofar.compiler.terms import Instance, Routine, Term, block


def optimised(
    program: Program,
    routine: Routine,
    translated: Callable[[Instance], Routine],
    check_time: Callable[[], None],
) -> Routine:
    body = simplified(routine.body, translated)
    body = flattened(block([Term("return", args=[body])]) if routine.pure else body)
    body = with_counting_loops(flattened(without_tail_calls(routine, body)))
    return replace(routine, body=with_updates_in_place(program, body, check_time))
