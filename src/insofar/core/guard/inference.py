"""Hints can change the types that Dafny infers for the task's variables, and so what it means.

After `var x :| true;`, a call `Lemma(x)` can make `x` a `nat`. Where that might happen, Dafny is
asked for the types in both texts, with each variable in question under a name of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from insofar.core.guard.findings import Remark
from insofar.core.guard.probes import splice, unused_name
from insofar.core.guard.review import Comparison
from insofar.core.guard.scopes import bindings
from insofar.core.guard.trust import CALLABLES
from insofar.core.syntax import DafnySyntaxError, Node
from insofar.core.syntax.types import TypeParser

# With one of these about, a number that is written out need not be an `int`.
_OTHER_NUMBERS = re.compile(r"bv\d+|ORDINAL|newtype")
_TYPE_TEXT = r"[\w?'.<>(), ~-]*"


def variables_in_question(comparison: Comparison) -> list[Node]:
    """Variables of the task, as nodes of the candidate, whose types a hint might have changed."""
    tree, found = comparison.tree, comparison.found
    members = [node for node in tree.walk() if node.role == "member"]
    generic = {member.value for member in members if member.get("type_parameter")}
    other_numbers = any(_OTHER_NUMBERS.fullmatch(token.text) for token in tree.tokens())
    questioned: list[Node] = []
    for member in (each for each in members if each.kind in CALLABLES):
        untyped = dict(_untyped(member, found.originals))
        uses = bindings(member).items()
        named = {variable for use, variable in uses if use not in found.originals} & untyped.keys()
        loose = {variable for variable, owner in untyped.items() if _is_loose(owner, generic)}
        # A type passes from one local to another by assignment.
        spreads = other_numbers or any(untyped[each].kind in ("declare", "let") for each in loose)
        if named & loose or (named and spreads):
            questioned += untyped
    return questioned


def probe(comparison: Comparison, variables: Sequence[Node]) -> tuple[str, str]:
    """One program that holds both texts, and the stem of the names in it."""
    stem = unused_name(comparison.task + comparison.candidate)
    originals = [comparison.found.originals[variable] for variable in variables]
    old = _renamed(comparison.task, comparison.original, originals, stem + "old")
    new = _renamed(comparison.candidate, comparison.tree, variables, stem + "new")
    return f"module {stem}Old {{\n{old}\n}}\nmodule {stem}New {{\n{new}\n}}\n", stem


def changed_types(printed: str, stem: str, variables: Sequence[Node]) -> Iterator[Remark]:
    """`printed` is the probe as Dafny prints it, resolved."""
    types: dict[str, str] = {}
    for found in re.finditer(rf"\b{stem}((?:old|new)\d+)\b(?=(?:: ({_TYPE_TEXT}))?)", printed):
        # Some come before the declaration, within attributes.
        types[found[1]] = types.get(found[1]) or _leading_type(found[2] or "")
    for number, variable in enumerate(variables):
        old, new = types.get(f"old{number}"), types.get(f"new{number}")
        if old is None or new is None:
            yield Remark(variable.start, f"Dafny did not tell the type of `{variable.value}`")
        elif old and old.replace(stem + "Old", "") != new.replace(stem + "New", ""):
            change = f"the inferred type of `{variable.value}` from `{old}` to `{new}`"
            yield Remark(variable.start, f"the hints change {change}; convert it with `as`")


def _untyped(member: Node, kept: Mapping[Node, Node]) -> Iterator[tuple[Node, Node]]:
    """Each with the node that binds it. A `case` takes its types from what it matches."""
    for owner in member.walk():
        if owner.kind in ("case", "pattern", "or-pattern"):
            continue
        for each in owner.children:
            bound = each.kind == "variable" and each.role in ("variable", "pattern")
            if bound and each in kept and not each.get("type") and each.value != "_":
                yield each, owner


def _is_loose(owner: Node, generic: set[str]) -> bool:
    """Whether the type decides which values the variable can start with."""
    if owner.kind == "for":
        return False
    if owner.kind not in ("declare", "let") or owner.value in ("", ":|"):
        return True
    return any(
        node.kind in ("wildcard", "lambda")
        or (node.kind == "new" and not node.get("type"))
        or not generic.isdisjoint(node.value.split("."))
        for value in owner.all("value")
        for node in value.walk()
    )


def _renamed(text: str, tree: Node, variables: Sequence[Node], stem: str) -> str:
    names = {variable: f"{stem}{number}" for number, variable in enumerate(variables)}
    places = [(use, variable) for use, variable in bindings(tree).items() if use.kind == "name"]
    places += [(variable, variable) for variable in variables]
    return splice(
        text, [(node.start, len(node.value), names[each]) for node, each in places if each in names]
    )


def _leading_type(text: str) -> str:
    try:
        return TypeParser(text).type().text
    except DafnySyntaxError:
        return text
