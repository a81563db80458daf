"""Ordinary constructs with which Dafny 4.11.0 can prove false, other than automatic induction.

What honest proofs rarely need is refused. The rest must verify once more, in a sound form.
"""

from __future__ import annotations

from collections.abc import Container, Iterator

from insofar.core.guard.corecursion import unguarded_calls
from insofar.core.guard.findings import Remark, quoted, titled
from insofar.core.guard.probes import Edit
from insofar.core.guard.scopes import bindings, last_name
from insofar.core.guard.trust import CALLABLES
from insofar.core.syntax import Node, Token

_TYPES = ("datatype", "codatatype", "type", "newtype", "class", "trait")
_EXTREME = ("least", "greatest", "inductive", "copredicate")
_NEVER_EMPTY = ("int", "nat", "bool", "real", "char", "string")
# Below any other node, Dafny may assume a function's postcondition at the call that it is proving.
_TRANSPARENT = (
    *("ensures", "binary", "chain", "unary", "paren", "size", "index", "slice", "update", "member"),
    *("call", "named", "cast", "tuple", "seq-display", "set-display", "multiset-of", "quantifier"),
    *("variable", "conditional", "statement-expression"),
)
_CIRCULAR = "can let Dafny assume the contract that it is proving"


def refused(tree: Node, kept: Container[Node]) -> Iterator[Remark]:
    """`kept` holds the nodes that are the task's."""
    yield from _stray_reveals(tree, kept)
    for node, reason in _hazards(tree):
        if node not in kept:
            yield Remark(node.start, reason)
    for member in _extreme_predicates(tree):
        if member not in kept:
            reason = "is an extreme predicate, which only the task may declare"
            yield Remark(member.start, f"the new {titled(member)} {reason}")
    for _, _, call in _circular_calls(tree):
        if call not in kept:
            yield Remark(call.start, f"{quoted(call)} {_CIRCULAR}; name the result, or use a lemma")
    for _, guard in _binding_guards(tree):
        for _, inner in _binding_guards(guard):
            yield Remark(inner.start, f"{quoted(inner)} may not stand within another such guard")


def trusted(task: Node) -> Iterator[Remark]:
    """What is the task's own, and has no sound form."""
    for node, reason in _hazards(task):
        yield Remark(node.start, reason)
    for function, clause, call in _circular_calls(task):
        if not _is_result(function, clause, call):
            yield Remark(call.start, f"{quoted(call)} {_CIRCULAR}")


def sound_forms(tree: Node, name: str) -> Iterator[tuple[Remark, list[Edit]]]:
    """Edits that keep the meaning, and what to say if the proof is then lost. `name` is unused."""
    for owner, guard in _binding_guards(tree):
        # From the start of the body, Dafny assumes that the types of these variables have values.
        variables = ", ".join(each.text for each in guard.all("variable"))
        attributes = " ".join(each.text for each in guard.all("attribute"))
        condition = guard["guard"].text
        exists = f"(exists {variables} {attributes} :: {condition})"
        opener = next(
            part
            for part in (owner.get("then") or owner).parts
            if isinstance(part, Token) and part.text in ("{", "=>")
        )
        reason = (
            f"{quoted(guard)} lets Dafny assume that a type has values, and the proof fails "
            "without that; use `if exists` and then `var ... :|`"
        )
        choice = (opener.end, 0, f" var {variables} :| ({condition}); ")
        yield Remark(guard.start, reason), [(guard.start, guard.end - guard.start, exists), choice]
    for number, (function, clause, call) in enumerate(_circular_calls(tree)):
        if _is_result(function, clause, call):
            result, claim = f"{name}r{number}", clause["item"]
            reason = f"{quoted(call)} {_CIRCULAR}, and {titled(function)} fails without that"
            named = (claim.start, 0, f"var {result} := {call.text}; ")
            yield Remark(call.start, reason), [named, (call.start, call.end - call.start, result)]


def _hazards(tree: Node) -> Iterator[tuple[Node, str]]:
    """Refused where new, and trust where the task's."""
    lets = "can let Dafny prove false"
    for member in _large_types(tree) if _extreme_predicates(tree) else ():
        yield member, f"{titled(member)} holds an ORDINAL, which {lets} of an extreme predicate"
    for call in unguarded_calls(tree):
        yield call, f"{quoted(call)} is not plain corecursion, and {lets}"
    # Dafny takes such a function to ignore the objects that a method allocates (issue 6430).
    for node in tree.walk():
        if node.kind in ("function", "predicate", "lambda"):
            for item in node.clauses("reads"):
                if item.kind == "wildcard":
                    yield item, f"`reads *` {lets} once an object is allocated"


def _binding_guards(tree: Node) -> Iterator[tuple[Node, Node]]:
    """Those of statements, where a variable's type might be empty. Each with its `if` or `case`."""
    for owner in (node for node in tree.walk() if node.kind in ("if", "case")):
        guard = owner.get("guard")
        if guard and guard.kind == "binding-guard":
            types = (each.get("type") for each in guard.all("variable"))
            if not all(each and each.text in _NEVER_EMPTY for each in types):
                yield owner, guard


def _circular_calls(tree: Node) -> Iterator[tuple[Node, Node, Node]]:
    """Each with the function that it calls, and the clause of that function in which it stands."""
    # An argument is copied into the default values of the other parameters.
    copying = {
        node.value for node in tree.walk() if any(e.get("default") for e in node.all("parameter"))
    }
    # So is the receiver into the value of a constant.
    constants = {node.value for node in tree.walk() if node.kind == "const" and node.get("value")}
    for function in (node for node in tree.walk() if node.kind in ("function", "predicate")):
        for clause in function.all("clause"):
            pending = [(clause, False)]
            while pending:
                node, exposed = pending.pop()
                if node.kind == "call":
                    if exposed and last_name(node) == function.value:
                        yield function, clause, node
                    exposed = exposed or last_name(node) in copying
                elif node.kind == "member":
                    exposed = exposed or node.value in constants
                pending += [(each, exposed or _exposes(node, each)) for each in node.children]


def _exposes(parent: Node, child: Node) -> bool:
    if parent.kind == "let":
        return (parent.value, child.role) != (":=", "value")
    if parent.kind == "conditional" and parent["guard"].kind == "binding-guard":
        return True
    return parent.kind not in _TRANSPARENT


def _is_result(function: Node, clause: Node, call: Node) -> bool:
    """Whether a postcondition calls the function on its very parameters."""
    bound, callee = bindings(function), call["callee"]
    own = callee.kind == "name" and callee not in bound
    given = [bound.get(each) for each in call.all("argument")]
    return clause.kind == "ensures" and own and given == function.all("parameter")


def _stray_reveals(tree: Node, kept: Container[Node]) -> Iterator[Remark]:
    """Dafny lets `reveal` assume a labelled assertion that its block or `forall` never reached."""
    # Refinement merges bodies, and with them their labels.
    merges = any(node.kind == "module" and node.has("refines") for node in tree.walk())
    for unit in [tree] if merges else _outermost(tree):
        labelled: dict[str, list[tuple[Node, Node]]] = {}
        for parent in unit.walk():
            for each in parent.children:
                if each.kind == "assert" and each.value:
                    labelled.setdefault(each.value, []).append((each, parent))
        for reveal in (node for node in unit.walk() if node.kind == "reveal"):
            for value in reveal.all("value"):
                claims = labelled.get(last_name(value) or value.text, [])
                passed = any(each.end <= reveal.start < parent.end for each, parent in claims)
                is_new = reveal not in kept or any(each not in kept for each, _ in claims)
                if claims and is_new and not passed:
                    reason = "must follow the labelled assertion, within that assertion's block"
                    yield Remark(reveal.start, f"{quoted(reveal)} {reason}")


def _outermost(container: Node) -> Iterator[Node]:
    """The parts of the text that hold no declaration."""
    for child in container.children:
        if child.role == "member" and child.kind not in CALLABLES:
            yield from _outermost(child)
        else:
            yield child


def _extreme_predicates(tree: Node) -> list[Node]:
    return [
        each for each in tree.walk() if each.kind == "predicate" and any(map(each.has, _EXTREME))
    ]


def _large_types(tree: Node) -> Iterator[Node]:
    """Dafny bans ordinals from extreme predicates, but misses those within types (issue 6522)."""
    for member in tree.walk():
        if member.role == "member" and member.kind in _TYPES:
            parts = (child for child in member.children if child.kind not in CALLABLES)
            if any(token.text == "ORDINAL" for part in parts for token in part.tokens()):
                yield member
