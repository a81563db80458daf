"""Slices each procedure, follows cells from loads to stores, and splits long procedures."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import replace

from insofar.core import ir
from insofar.core.slicer.liveness import live_variables
from insofar.core.slicer.prune import Body, Goal, prune
from insofar.core.slicer.tidy import tidy

_PASSES = 4
_SPLIT_ABOVE = 300
# Halves that share much of their text cost more apart than together.
_WORST_GROWTH = 1.35


def slice_program(program: ir.Program, kept: Set[int], obligations: Set[int]) -> ir.Program:
    """The slice for these obligations, with no candidate outside `kept`."""
    cells = {
        cell.name: replace(cell, invariants=invariants)
        for cell in program.cells
        if (invariants := tuple(each for each in cell.invariants if each.id in kept))
    }
    goals = [_goals(procedure.body) for procedure in program.procedures]
    writers: dict[str, set[int]] = {}
    for index, found in enumerate(goals):
        for goal in found:
            if isinstance(goal, ir.Store):
                writers.setdefault(goal.cell, set()).add(index)

    bodies: dict[int, Body] = {}
    loaded: set[str] = set()
    pending = set(range(len(goals)))
    while pending:
        fresh: set[str] = set()
        for index in pending:
            wanted = {
                goal
                for goal in goals[index]
                if (
                    goal.cell in loaded
                    if isinstance(goal, ir.Store)
                    else goal.obligation in obligations
                )
            }
            if wanted:
                body = _slice(tidy(program.procedures[index].body), wanted, kept, cells.keys())
                bodies[index] = body
                fresh.update(each.cell for each in ir.walk(body) if isinstance(each, ir.Load))
        pending = {index for cell in fresh - loaded for index in writers.get(cell, ())}
        loaded |= fresh

    procedures = tuple(
        ir.Procedure(program.procedures[index].title, part)
        for index, body in sorted(bodies.items())
        if body
        for part in _split(body, kept, loaded)
    )
    used_cells = tuple(cell for name, cell in cells.items() if name in loaded)
    return ir.Program(procedures, program.obligations, used_cells)


def _goals(body: Body) -> list[Goal]:
    found = (each for each in ir.walk(body) if isinstance(each, ir.Check | ir.Store))
    return list(dict.fromkeys(found))


def _size(body: Body) -> int:
    return sum(1 for _ in ir.walk(body))


def _slice(body: Body, goals: Set[Goal], kept: Set[int], cells: Set[str]) -> Body:
    """Each pass can expose more to drop. Stopping early only leaves a longer slice."""
    body = prune(body, goals, kept, cells, None)
    size = None
    for _ in range(_PASSES):
        body = tidy(prune(body, goals, kept, cells, live_variables(body)))
        before, size = size, _size(body)
        if size == before:
            break
    return body


def _split(body: Body, kept: Set[int], cells: Set[str]) -> list[Body]:
    """Halves the goals again and again, since a solver's time grows faster than a method."""
    size = _size(body)
    if size <= _SPLIT_ABOVE or len(goals := _goals(body)) < 2:
        return [body]
    middle = len(goals) // 2
    halves = [_slice(body, set(half), kept, cells) for half in (goals[:middle], goals[middle:])]
    if sum(map(_size, halves)) > size * _WORST_GROWTH:
        return [body]
    return [part for half in halves if half for part in _split(half, kept, cells)]
