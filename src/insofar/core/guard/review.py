"""The part of the guard that needs no Dafny."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from insofar.core.guard import unsound
from insofar.core.guard.align import Alignment, align
from insofar.core.guard.code import Code, unwritten
from insofar.core.guard.findings import Finding, Remark, Review, locate, quoted
from insofar.core.guard.rules import Rules
from insofar.core.guard.trust import attribute_name, trust_in
from insofar.core.syntax import DafnySyntaxError, Node, parse


@dataclass(frozen=True)
class Comparison:
    """`original` is the tree of `task`, and `tree` that of `candidate`."""

    task: str
    original: Node
    candidate: str
    tree: Node
    found: Alignment


def review(task: str, candidate: str, *, proof_only: bool) -> Review:
    """Raises `DafnySyntaxError` if the task does not parse. No refusal is not yet a proof."""
    return compare(task, candidate, proof_only=proof_only)[0]


def compare(task: str, candidate: str, *, proof_only: bool) -> tuple[Review, Comparison | None]:
    """The comparison comes only with a review that refuses nothing."""
    original = parse(task)
    trust = locate(task, [*trust_in(original), *unsound.trusted(original)])
    try:
        tree = parse(candidate)
    except DafnySyntaxError as error:
        refusal = Finding(error.line, error.column, f"does not parse: {error.message}")
        return Review((refusal,), trust), None
    if remarks := list(_beyond_judging(tree)):
        return Review(locate(candidate, remarks), trust), None
    found, remarks = _faults(original, tree, None)
    if remarks and not proof_only:
        found, remarks = _faults(original, tree, Code(original))
    if not remarks:
        remarks += unsound.refused(tree, found.originals)
    if not remarks and not proof_only:
        remarks += unwritten(found.originals)
    if remarks:
        return Review(locate(candidate, remarks), trust), None
    return Review((), trust), Comparison(task, original, candidate, tree, found)


def _faults(original: Node, tree: Node, code: Code | None) -> tuple[Alignment, list[Remark]]:
    found = align(original, tree, code.may_write if code else lambda _member, _body: False)
    faults = () if tree in found.broken else Rules(original, tree, found, code).faults()
    return found, [*found.losses, *faults]


def _beyond_judging(tree: Node) -> Iterator[Remark]:
    """Refused even if it is the task's own."""
    for node in tree.walk():
        if node.kind == "include":
            reason = "brings in text that would not be verified; put it in the task's own file"
            yield Remark(node.start, f"{quoted(node)} {reason}")
        elif node.role == "attribute" and attribute_name(node) in ("only", "verifyonly"):
            yield Remark(node.start, f"{quoted(node)} keeps Dafny from verifying all the rest")
