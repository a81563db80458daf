"""The names under which Dafny's log lists declarations."""

from __future__ import annotations

from collections.abc import Iterator

from insofar.core.guard.trust import CALLABLES, is_unverified
from insofar.core.syntax import Node


def verified_members(container: Node, prefix: str = "") -> Iterator[tuple[str, Node, Node]]:
    """The symbol, the node and the container of each callable whose body Dafny is to verify."""
    for member in container.all("member"):
        if is_unverified(member):
            continue
        name = prefix + (member.value or "_ctor")
        if member.kind not in CALLABLES:
            yield from verified_members(member, name + ".")
        elif member.get("body"):
            extreme = any(map(member.has, ("least", "greatest", "inductive", "colemma")))
            yield name + "#" * (extreme and member.kind == "lemma"), member, container


def expected_symbols(tree: Node) -> list[str]:
    """Dafny lists only what has an obligation, as a postcondition or an assertion surely is."""
    return [
        name
        for name, member, _ in verified_members(tree)
        if member.kind != "iterator"
        and (member.clauses("ensures") or any(map(_asserts, member["body"].all("statement"))))
    ]


def _asserts(statement: Node) -> bool:
    return statement.kind == "assert" and statement["value"].kind != "ellipsis"
