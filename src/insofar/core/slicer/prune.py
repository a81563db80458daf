"""The backward pass: drops statements, and the jumps and blocks that then do nothing."""

from __future__ import annotations

import itertools
from collections.abc import Set
from typing import TypeAlias

from insofar.core import ir
from insofar.core.recursion import Recursive, unwind

Body: TypeAlias = tuple[ir.Statement, ...]
Goal: TypeAlias = ir.Check | ir.Store

# Places in a body share a number if the same things can happen from them on.
_Future: TypeAlias = int
_NOTHING_TO_PROVE: _Future = 0


def prune(
    body: Body, goals: Set[Goal], kept: Set[int], cells: Set[str], live: Set[str] | None
) -> Body:
    """Keeps the `goals`, and what is said of the `live` variables (of all of them, if None).

    `live` must hold each variable that a kept statement reads. `cells` are those with invariants.
    """
    return unwind(_Pruner(goals, kept, cells, live).body(body, _NOTHING_TO_PROVE))[0]


class _Pruner:
    def __init__(
        self, goals: Set[Goal], kept: Set[int], cells: Set[str], live: Set[str] | None
    ) -> None:
        self.goals = goals
        self.kept = kept
        self.cells = cells
        self.live = live
        self.fresh = itertools.count(_NOTHING_TO_PROVE + 1)
        self.futures: dict[str | None, _Future] = {None: _NOTHING_TO_PROVE}
        self.labels: dict[_Future, str | None] = {_NOTHING_TO_PROVE: None}
        self.exited: set[str | None] = set()
        self.goals_seen = 0
        self.assignments_seen = 0
        self.loop_depth = 0

    def body(self, body: Body, after: _Future) -> Recursive[tuple[Body, _Future]]:
        backwards: list[ir.Statement] = []
        future = after
        goals_before = self.goals_seen
        for statement in reversed(body):
            if isinstance(statement, ir.If | ir.Block | ir.Loop):
                if isinstance(statement, ir.If):
                    rewritten, future = yield self.branch(statement, future)
                elif isinstance(statement, ir.Block):
                    rewritten, future = yield self.block(statement, future)
                else:
                    rewritten, future = yield self.loop(statement)
                backwards += reversed(rewritten)
            elif isinstance(statement, ir.Exit):
                target = self.futures[statement.label]
                if target != future:
                    future = target
                    self.exited.add(self.labels[target])
                    backwards.append(ir.Exit(self.labels[target]))
            elif isinstance(statement, ir.Check | ir.Store):
                if statement in self.goals:
                    self.goals_seen += 1
                    backwards.append(statement)
                    future = next(self.fresh)
            elif future != _NOTHING_TO_PROVE and (simple := self.simple(statement)):
                backwards.append(simple)
                future = next(self.fresh)
        # A goal that no run reaches still goes to Dafny, so its body is like no other.
        if self.goals_seen > goals_before:
            future = next(self.fresh)
        return tuple(reversed(backwards)), future

    def simple(
        self, statement: ir.Assign | ir.Havoc | ir.Load | ir.Assume | ir.Call
    ) -> ir.Statement | None:
        if isinstance(statement, ir.Assume | ir.Call):
            targets = statement.targets if isinstance(statement, ir.Call) else ()
            subjects = (*targets, statement.about) if statement.about else targets
            if subjects and not any(map(self.is_live, subjects)):
                return None
            self.assignments_seen += len(targets)
            return statement
        if not self.is_live(statement.target):
            return None
        self.assignments_seen += 1
        if isinstance(statement, ir.Load) and statement.cell not in self.cells:
            return ir.Havoc(statement.target)
        return statement

    def is_live(self, term: ir.Term) -> bool:
        return self.live is None or all(each.name in self.live for each in ir.variables(term))

    def branch(self, branch: ir.If, after: _Future) -> Recursive[tuple[Body, _Future]]:
        otherwise, second = (
            (yield self.body(branch.otherwise, after)) if branch.otherwise else ((), after)
        )
        then, first = yield self.body(branch.then, after)
        if first == second:
            return min(then, otherwise, key=len), first
        if branch.condition is not None and self.is_live(branch.condition):
            return (ir.If(branch.condition, then, otherwise),), next(self.fresh)
        if first == _NOTHING_TO_PROVE:
            return otherwise, second
        if second == _NOTHING_TO_PROVE:
            return then, first
        return (ir.If(None, then, otherwise),), next(self.fresh)

    def block(self, block: ir.Block, after: _Future) -> Recursive[tuple[Body, _Future]]:
        # Blocks that end together are all left by the outermost label.
        self.futures[block.label] = after
        outermost = self.labels.setdefault(after, block.label) == block.label
        self.exited.discard(block.label)
        inner, future = yield self.body(block.body, after)
        if outermost:
            del self.labels[after]
        return ((ir.Block(block.label, inner),) if block.label in self.exited else inner), future

    def loop(self, loop: ir.Loop) -> Recursive[tuple[Body, _Future]]:
        assignments_before = self.assignments_seen
        self.loop_depth += 1
        inner, _ = yield self.body(loop.body, next(self.fresh))
        self.loop_depth -= 1
        if not self.goals_seen and not self.loop_depth:
            return (), _NOTHING_TO_PROVE
        if self.assignments_seen == assignments_before:
            # Every turn starts in the same state, so the first stands for all.
            return (*inner, ir.Exit()), next(self.fresh)
        invariants = tuple(
            each
            for each in loop.invariants
            if each.id in self.kept and self.is_live(each.condition)
        )
        return (ir.Loop(inner, invariants),), next(self.fresh)
