"""Corecursion that Dafny 4.11.0 excuses from termination, though it may define nothing.

Dafny misses that a `match` or a lambda can take a corecursive call apart, and assumes that the call
meets the constraint of its result type. Going by last names alone can only find more cycles.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from insofar.core.guard.scopes import last_name
from insofar.core.guard.trust import CALLABLES
from insofar.core.syntax import Node

# The children whose value becomes that of their parent, unexamined.
_PASSED_ON = {
    "conditional": ("then", "else"),
    "match-expression": ("case",),
    "case": ("body",),
    "let": ("body",),
    "statement-expression": ("body",),
    "paren": ("operand",),
    "named": ("operand",),
}


@dataclass(frozen=True)
class _Call:
    """`plain` if its value is only returned, as it is or within a codatatype's constructors."""

    node: Node
    caller: str
    callee: str
    in_constructor: bool
    plain: bool


def unguarded_calls(tree: Node) -> Iterator[Node]:
    """The calls that are not plain, in each cycle that passes through such a constructor."""
    members = [node for node in tree.walk() if node.role == "member"]
    codatatypes = [each for each in members if each.kind == "codatatype"]
    if not codatatypes:
        return
    constructors = {each.value for owner in codatatypes for each in owner.all("constructor")}
    routines = [each for each in members if each.kind in CALLABLES]
    names = {each.value for each in routines}
    unconstrained = {each.value for each in codatatypes}
    unconstrained -= {each.value for each in members if each.kind in ("type", "newtype")}
    calls = [
        call
        for each in routines
        for call in _calls(each, constructors, names, _result_type(each) in unconstrained)
        if call.callee in names
    ]
    callees: dict[str, set[str]] = defaultdict(set)
    callers: dict[str, set[str]] = defaultdict(set)
    for call in calls:
        callees[call.caller].add(call.callee)
        callers[call.callee].add(call.caller)
    cycles: dict[str, set[str]] = {}
    for name in {call.caller for call in calls if call.in_constructor}:
        if name not in cycles:
            cycle = _reached(name, callees) & _reached(name, callers)
            cycles |= dict.fromkeys(cycle, cycle)
    inner = [call for call in calls if call.callee in cycles.get(call.caller, ())]
    excused = {name for call in inner if call.in_constructor for name in cycles[call.caller]}
    yield from (call.node for call in inner if call.caller in excused and not call.plain)


def _result_type(routine: Node) -> str:
    declared = (routine.get("result") or routine).get("type")
    return declared.value.rpartition(".")[2] if declared else ""


def _calls(
    routine: Node, constructors: set[str], routines: set[str], plain: bool
) -> Iterator[_Call]:
    pending = [(each, False, plain and each.role == "body") for each in routine.children]
    while pending:
        node, inside, plain = pending.pop()
        callee = last_name(node) if node.kind == "call" else ""
        if callee:
            yield _Call(node, routine.value, callee, inside, plain)
        builds = callee in constructors
        roles = (
            ("argument",) if builds and callee not in routines else _PASSED_ON.get(node.kind, ())
        )
        inside = inside or builds or node.kind == "datatype-update"
        pending += [(each, inside, plain and each.role in roles) for each in node.children]


def _reached(start: str, edges: Mapping[str, set[str]]) -> set[str]:
    found, pending = {start}, [start]
    while pending:
        new = edges.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
