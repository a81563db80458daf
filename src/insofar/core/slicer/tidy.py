"""The forward pass: drops dead code and repeated jumps, and flattens chains of branches."""

from __future__ import annotations

from insofar.core import ir
from insofar.core.recursion import Recursive, unwind
from insofar.core.slicer.prune import Body


def tidy(body: Body) -> Body:
    """The same runs in less text. Of dead code only the checks stay, for Dafny to pass."""
    return unwind(_tidy(body, set()))[0]


def _tidy(body: Body, exited: set[str | None]) -> Recursive[tuple[Body, bool]]:
    """Also says whether a run can get to the end of the body."""
    done: list[ir.Statement] = []
    jumps: set[ir.If] = set()
    for index, statement in enumerate(body):
        goes_on = True
        if isinstance(statement, ir.Assume | ir.Check | ir.Store) or (
            isinstance(statement, ir.Call) and not statement.targets
        ):
            done.append(statement)
            continue
        if isinstance(statement, ir.If) and _is_optional_jump(statement, exited):
            # While no variable changes, an earlier copy of the jump covers this one.
            if statement not in jumps:
                jumps.add(statement)
                done.append(statement)
            continue
        jumps.clear()
        if isinstance(statement, ir.If):
            flattened, goes_on = yield _branch(statement, exited)
            done += flattened
        elif isinstance(statement, ir.Block):
            exited.discard(statement.label)
            inner, goes_on = yield _tidy(statement.body, exited)
            goes_on = goes_on or statement.label in exited
            done += (ir.Block(statement.label, inner),) if statement.label in exited else inner
        elif isinstance(statement, ir.Loop):
            inner, _ = yield _tidy(statement.body, exited)
            done.append(ir.Loop(inner, statement.invariants))
            goes_on = False
        else:
            done.append(statement)
            if isinstance(statement, ir.Exit):
                exited.add(statement.label)
                goes_on = False
        if not goes_on:
            done += (each for each in ir.walk(body[index + 1 :]) if isinstance(each, ir.Check))
            return tuple(done), False
    return tuple(done), True


def _is_optional_jump(branch: ir.If, exited: set[str | None]) -> bool:
    if branch.condition is not None or branch.otherwise or not branch.then:
        return False
    *steps, last = branch.then
    if isinstance(last, ir.Exit) and all(isinstance(step, ir.Assign | ir.Havoc) for step in steps):
        exited.add(last.label)
        return True
    return False


def _branch(branch: ir.If, exited: set[str | None]) -> Recursive[tuple[Body, bool]]:
    then, then_goes_on = yield _tidy(branch.then, exited)
    otherwise, otherwise_goes_on = yield _tidy(branch.otherwise, exited)
    condition = branch.condition
    if not then or (then_goes_on and not otherwise_goes_on):
        condition = None if condition is None else ir.negate(condition)
        then, otherwise = otherwise, then
        then_goes_on, otherwise_goes_on = otherwise_goes_on, then_goes_on
    if then_goes_on:
        return (ir.If(condition, then, otherwise),), True
    return (ir.If(condition, then), *otherwise), otherwise_goes_on
