"""Chooses the variables that a slice keeps.

Soundness needs only that the set is closed: it holds all that a kept statement reads. Which branch
conditions join it is a matter of precision and speed.
"""

from __future__ import annotations

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from insofar.core import ir
from insofar.core.recursion import Recursive, unwind
from insofar.core.slicer.prune import Body

_SMALL_BODY = 400
_SMALL_BLOCK = 200
# A variable that the whole of a long script uses must not tie each part to all the others.
_FAN_OUT = 32
_FIRST_USERS = 12


def live_variables(body: Body) -> set[str]:
    graph = _Graph()
    unwind(graph.read(body, None))
    live: set[str] = set()
    _close(live, graph.roots, graph.needs)
    if graph.size <= _SMALL_BODY:
        # Not those in loops, where a condition would keep alive a loop that nothing needs.
        for branch in graph.branches:
            if not branch.in_loop and not graph.is_free_choice(branch):
                _close(live, branch.tests, graph.needs)
    _add_related_conditions(live, graph)
    return live


@dataclass(eq=False)
class _Region:
    """A branch or a block, and where its statements lie in the order of the text."""

    start: int
    end: int = 0
    tests: list[str] = field(default_factory=list)
    in_loop: bool = False
    leaves: _Region | None = None


class _Graph:
    def __init__(self) -> None:
        self.size = 0
        self.goals = 0
        self.loop_depth = 0
        self.roots: list[str] = []
        self.needs: defaultdict[str, list[str]] = defaultdict(list)
        self.branches: list[_Region] = []
        self.tested_by: defaultdict[str, list[_Region]] = defaultdict(list)
        self.governed_by: defaultdict[str, list[_Region]] = defaultdict(list)
        self.assignments: list[tuple[int, str]] = []
        self.blocks: dict[str | None, _Region] = {}

    def read(self, body: Body, branch: _Region | None) -> Recursive[None]:
        for statement in body:
            self.size += 1
            match statement:
                case ir.Assign(target, value):
                    self.assignments.append((self.size, target.name))
                    self.fact(_names(value), [target], branch)
                case ir.Assume(condition, about):
                    self.fact(_names(condition), [about] if about else [], branch)
                case ir.Call(_, arguments, targets, about):
                    subjects = [*targets, about] if about else list(targets)
                    self.fact(_names(*arguments, *targets), subjects, branch)
                case ir.Load(target):
                    self.fact([], [target], branch)
                case ir.Check(_, term) | ir.Store(_, term):
                    self.goals += 1
                    self.roots += _names(term)
                case ir.Exit(label) if branch is not None:
                    branch.leaves = self.blocks.get(label)
                case ir.If():
                    yield self.branch(statement)
                case ir.Block(label, inner):
                    block = self.blocks[label] = _Region(self.size)
                    yield self.read(inner, branch)
                    block.end = self.size
                case ir.Loop(inner, invariants):
                    for candidate in invariants:
                        names = _names(candidate.condition)
                        for name in names:
                            self.needs[name] += names
                    self.loop_depth += 1
                    yield self.read(inner, branch)
                    self.loop_depth -= 1

    def fact(self, reads: list[str], subjects: list[ir.Var], branch: _Region | None) -> None:
        if not subjects:
            self.roots += reads
        for subject in subjects:
            self.needs[subject.name] += reads
            if branch is not None and self.governed_by[subject.name][-1:] != [branch]:
                self.governed_by[subject.name].append(branch)

    def branch(self, statement: ir.If) -> Recursive[None]:
        tests = _names(statement.condition or ir.TRUE)
        branch = _Region(self.size, tests=tests, in_loop=self.loop_depth > 0)
        self.branches.append(branch)
        for name in branch.tests:
            self.tested_by[name].append(branch)
        goals_before = self.goals
        yield self.read(statement.then + statement.otherwise, branch)
        branch.end = self.size
        if self.goals > goals_before:
            self.roots += branch.tests

    def is_free_choice(self, branch: _Region) -> bool:
        """Whether it tests one variable that nothing else speaks of."""
        if len(branch.tests) != 1:
            return False
        return branch.tests[0] not in self.needs and len(self.tested_by[branch.tests[0]]) == 1


def _names(*terms: ir.Term) -> list[str]:
    return [variable.name for term in terms for variable in ir.variables(term)]


def _close(found: set[str], seeds: Iterable[str], needs: Mapping[str, list[str]]) -> list[str]:
    """Adds the seeds and all that they need to `found`, and returns what is new."""
    added = []
    pending = list(seeds)
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            added.append(name)
            pending += needs.get(name, ())
    return added


def _add_related_conditions(live: set[str], graph: _Graph) -> None:
    """Follows live variables to the branches that test or set them, and on through flags."""
    users: defaultdict[str, list[str]] = defaultdict(list)
    tested = [name for branch in graph.branches for name in branch.tests]
    for user in _close(set(), reversed(tested), graph.needs):
        for name in dict.fromkeys(graph.needs.get(user, ())):
            users[name].append(user)
    counts = Counter(name for _, name in graph.assignments)
    flags = [(place, name) for place, name in graph.assignments if counts[name] > 1]

    related: set[str] = set()
    pending = list(live)
    while pending:
        name = pending.pop()
        if name in related:
            continue
        related.add(name)
        pending += users[name] if len(users[name]) <= _FAN_OUT else users[name][:_FIRST_USERS]
        for branch in graph.tested_by[name][:_FAN_OUT] + graph.governed_by[name][:_FAN_OUT]:
            pending += _close(live, branch.tests, graph.needs)
            # A branch that leaves a small block, as an inlined return does, governs the rest of it.
            block = branch.leaves
            end = block.end if block and block.end - block.start <= _SMALL_BLOCK else 0
            first = bisect.bisect(flags, (branch.start, ""))
            nearby = flags[first : first + _FAN_OUT]
            pending += (flag for place, flag in nearby if place <= max(end, branch.end))
