"""The allow-list: what may be new, and where."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from insofar.core.guard.align import Alignment
from insofar.core.guard.code import Code, is_blank
from insofar.core.guard.findings import Remark, quoted, titled
from insofar.core.guard.hints import Hints, Place
from insofar.core.guard.scopes import bindings
from insofar.core.guard.trust import (
    CALLABLES,
    LOOPS,
    attribute_name,
    belief_of,
    forbidden_in,
    is_unverified,
)
from insofar.core.syntax import Node

_HELPERS = ("lemma", "function", "predicate", "const", "datatype", "type", "newtype")
_CODE_HELPERS = ("method", "class")
_BRANCHES = ("if", "if-cases", "match", "block")
_ASSUMED_INVARIANT = "would be assumed, not proved, as the loop has no body"
_ALWAYS_GHOST = ("assert", "calc", "forall")


@dataclass(frozen=True)
class _Context:
    """`free_from` is the offset past which a lemma holds no step of the task."""

    unverified: bool = False
    in_body: bool = False
    in_contract: bool = False
    ghost: bool = False
    free_from: int | None = None

    def place_of(self, node: Node) -> Place:
        return Place(self.ghost, self.free_from is not None and node.start > self.free_from)


class Rules:
    def __init__(self, task: Node, candidate: Node, found: Alignment, code: Code | None) -> None:
        """`code` is None where only proof may be added."""
        self.candidate = candidate
        self.found = found
        self.code = code
        self.bound = bindings(candidate)
        self.hints = Hints(candidate, found.originals, self.bound)
        self.taken = _names_in(task)
        self.refines = any(node.kind == "module" and node.has("refines") for node in task.walk())

    def faults(self) -> Iterator[Remark]:
        found = self.found
        pending = [(self.candidate, _Context())]
        while pending:
            node, context = pending.pop()
            context = self._enter(node, context)
            if node in found.prefixes:
                yield from self._prefix(node, context)
                pending.append((node["body"], context))
                continue
            variable = self.bound.get(node)
            if variable and variable not in found.originals:
                yield Remark(variable.start, _captures(variable.value))
            if self.refines:
                yield from self._merged(node)
            for child in node.children:
                if child in found.added:
                    yield from () if _checks_inherited(child) else forbidden_in(child)
                    yield from self._addition(child, node, context)
                elif child in found.written:
                    yield from self._written(child, node, context)
                elif node.kind in CALLABLES and child.role in ("body", "by_method"):
                    pending.append((child, replace(context, in_body=True)))
                elif child not in found.broken:
                    pending.append((child, context))

    def _enter(self, node: Node, context: _Context) -> _Context:
        if node.role == "member":
            ghost = node.kind not in ("method", "constructor", "iterator") or node.has("ghost")
            free_from = self._last_step(node) if node.kind == "lemma" else None
            unverified = context.unverified or is_unverified(node)
            return _Context(unverified=unverified, ghost=ghost, free_from=free_from)
        if belief_of(node):
            return replace(context, unverified=True)
        if node.kind in ("requires", "ensures"):
            return replace(context, in_contract=True)
        if node.role == "by_method":
            return replace(context, ghost=False)
        if node.kind in _ALWAYS_GHOST or node.role == "proof":
            return replace(context, ghost=True)
        return context

    def _last_step(self, lemma: Node) -> int | None:
        kept = [node for node in lemma.walk() if node in self.found.originals]
        if self.refines or any(node.kind in LOOPS for node in kept):
            return None
        steps = (node for node in kept if node.role == "statement")
        return max(
            (step.start if step.kind in _BRANCHES else step.end - 1 for step in steps), default=0
        )

    def _addition(self, node: Node, parent: Node, context: _Context) -> Iterator[Remark]:
        if node.role == "member":
            yield from self._helper(node, context)
        elif node.role == "clause":
            if reason := _unfit_clause(node.kind, self.found.originals[parent]):
                yield Remark(node.start, f"{quoted(node)} {reason}")
        elif node.role == "by_method" or (
            node.role == "body" and parent.kind not in ("lemma", "forall")
        ):
            yield Remark(node.start, "this body is code, not proof: the task has none here")
        elif node.role != "attribute":
            yield from self.hints.faults(node, context.place_of(node))

    def _prefix(self, node: Node, context: _Context) -> Iterator[Remark]:
        """A hint before an expression of the task, or a label before one of its statements."""
        hints = node.children[:-1]
        statements = {
            each.kind for hint in hints for each in hint.walk() if each.role == "statement"
        }
        only_asserts = node.kind == "statement-expression" and statements == {"assert"}
        if context.unverified:
            yield Remark(node.start, "Dafny would not verify a hint in this place")
        elif not (context.in_body or (context.in_contract and only_asserts)):
            yield Remark(node.start, "a hint in this place changes the task's specification")
        if node.value == ":-":
            yield Remark(node.start, "`:-` can skip the task's expression")
        for hint in hints:
            yield from forbidden_in(hint)
            yield from self.hints.faults(hint, Place(ghost=True))

    def _merged(self, block: Node) -> Iterator[Remark]:
        """Refinement merges two bodies: they share a scope, and `...;` ends where a step fits."""
        steps = block.all("statement")
        last = max((step.start for step in steps if step not in self.found.added), default=0)
        for before, step in pairwise([block, *steps]):
            if step not in self.found.added:
                continue
            if step.start < last and (before.kind == "ellipsis" or _checks_inherited(step)):
                yield Remark(step.start, f"{quoted(step)} could reorder the refined steps")
            for each in step.walk() if step.kind == "declare" else ():
                if each.kind == "variable" and each.value in self.taken:
                    yield Remark(each.start, _captures(each.value))

    def _written(self, body: Node, member: Node, context: _Context) -> Iterator[Remark]:
        if context.unverified:
            yield Remark(body.start, f"the task keeps Dafny from verifying {titled(member)}")
        yield from forbidden_in(body)
        original = self.found.originals[member].get(body.role)
        assert self.code, "only code is written"
        yield from self.code.endless_calls(body)
        if original and not is_blank(original):
            yield from self.code.ghost_updates(body)

    def _helper(self, member: Node, context: _Context) -> Iterator[Remark]:
        if context.unverified:
            yield Remark(member.start, "Dafny would not verify a declaration in this place")
        if member.kind in ("field", "constructor"):
            yield Remark(member.start, f"a new {member.kind} changes the task's class")
        for node in member.walk():
            if node.role == "member" and (reason := self._unfit(node)):
                yield Remark(node.start, f"the new {titled(node)} {reason}")
        for node in (member, *member.all("constructor")):
            if node.value.rstrip("?") in self.taken or node.value.startswith("reveal_"):
                yield Remark(node.start, _captures(node.value))
        if self.code:
            yield from self.code.ghost_updates(member)

    def _unfit(self, member: Node) -> str:
        if member.kind in (*_CODE_HELPERS, "field", "constructor") or member.get("by_method"):
            if not self.code:
                return "is code, not proof"
        elif member.kind not in _HELPERS:
            return "is not a kind of declaration that may be added"
        if member.has("extends"):
            return "extends a trait, which changes what the trait's values can be"
        if member.kind == "const" and not member.get("value"):
            return "has no value, so that one exists is assumed"
        if member.kind in ("type", "newtype", "datatype") and not member.has("="):
            return "has no definition"
        witness = member.get("witness")
        return "has no witness" if witness and witness.kind == "wildcard" else ""


@lru_cache(maxsize=8)
def _unfit_clause(kind: str, owner: Node) -> str:
    """`owner` is the task's loop or declaration."""
    if kind == "invariant":
        return "" if owner.kind == "while-cases" or owner.get("body") else _ASSUMED_INVARIANT
    if kind == "decreases":
        return "weakens the task's own `decreases`" if owner.clauses("decreases") else ""
    return "changes the task's specification"


def _checks_inherited(node: Node) -> bool:
    """`assert ...;` has Dafny prove what the refined body asserts or assumes at that place."""
    return node.kind == "assert" and [each.kind for each in node.children] == ["ellipsis"]


def _captures(name: str) -> str:
    return f"the new name `{name}` could change what the task means by it; choose another"


def _names_in(task: Node) -> set[str]:
    """With those that Dafny looks up on the task's behalf."""
    names = {token.text.rstrip("?") for token in task.tokens() if token.kind in ("name", "int")}
    for node in task.walk():
        if node.role == "attribute" and attribute_name(node) == "autocontracts":
            names |= {"Valid", "Repr"}
        elif node.value == ":-":
            names |= {"IsFailure", "PropagateFailure", "Extract"}
    return names
