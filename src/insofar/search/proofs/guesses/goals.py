"""What a loop has to establish or keep, which its invariants are likely to resemble."""

from __future__ import annotations

from collections.abc import Iterator

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import Declarations
from insofar.search.proofs.guesses.scope import Scope
from insofar.search.proofs.paths import Walk, statements_after

_LONGEST = 420
_DEEPEST = 3


def goals(scope: Scope) -> list[str]:
    member, declarations = scope.member, scope.declarations
    ensures = member.clauses("ensures")
    stated = [each.text for each in ensures]
    tail = Walk(declarations, statements_after(declarations, scope.loop))
    results = [each.value for each in member.all("result")]
    endings = [dict(tail.end.values)] if tail.end else []
    for statement, path in tail.steps:
        if statement.kind == "return":
            returned = (
                path.reading(each)
                for each in statement.all("value")
                if each.kind not in ("new", "wildcard")
            )
            endings.append({**path.values, **dict(zip(results, returned, strict=False))})
        elif statement.kind == "assert" and statement["value"].kind != "ellipsis":
            stated.append(path.reading(statement["value"]))
    for values in endings:
        stated += [terms.tidy(terms.substitute(each, values)) for each in ensures]
    for node in member.walk():
        if node.kind in ("assert", "invariant", "assume"):
            stated += [
                each.text
                for each in node.children
                if each.role in ("value", "item") and each.kind != "ellipsis"
            ]
        elif callee := declarations.callee(node, member, "method", "lemma"):
            given = declarations.bindings(node, callee)
            receivers = declarations.parent[node].all("target") + declarations.parent[node].all(
                "variable"
            )
            given |= {
                r.value: each.value
                for r, each in zip(callee.all("result"), receivers, strict=False)
                if each.kind in ("name", "variable")
            }
            stated += [
                terms.substitute(each, given)
                for each in callee.clauses("requires") + callee.clauses("ensures")
            ]
    stated += [each.text for each in member.clauses("requires")]
    found = (piece for text in stated for piece in pieces(declarations, member, terms.read(text)))
    short = (text for text in dict.fromkeys(found) if len(text) <= _LONGEST)
    return [terms.avoiding(text, scope.changed) for text in short]


def pieces(declarations: Declarations, near: Node, node: Node, depth: int = 0) -> Iterator[str]:
    """A formula's conjuncts, their parts, and the same again with predicates unfolded."""
    for part in terms.conjuncts(node):
        yield part.text
        for inner in _parts(part):
            yield from pieces(declarations, near, terms.read(inner), depth)
        if depth < _DEEPEST and (unfolded := _unfolded(declarations, near, part)):
            yield from pieces(declarations, near, terms.read(unfolded), depth + 1)


def _parts(node: Node) -> Iterator[str]:
    if terms.is_binary(node, "==>") and len(results := terms.conjuncts(node["right"])) > 1:
        yield from (terms.implies(node["left"].text, each.text) for each in results)
    elif (
        terms.is_binary(node, "==>", "<==", "<==>", "||")
        or (node.kind, node.value) == ("unary", "!")
        or (
            terms.is_binary(node, "==")
            and any(terms.bare(each).kind == "quantifier" for each in node.children)
        )
    ):
        yield from (each.text for each in node.children)
    elif node.kind == "conditional" and node["guard"].kind != "binding-guard":
        yield terms.implies(node["guard"].text, node["then"].text)
        yield terms.implies(terms.negation(node["guard"].text), node["else"].text)
    elif node.kind == "chain":
        yield from (f"{a.text} {operator} {b.text}" for a, operator, b in terms.relations(node))
    elif node.kind == "let" and node.value == ":=" and node["pattern"].kind == "variable":
        pairs = zip(node.all("pattern"), node.all("value"), strict=False)
        yield terms.substitute(node["body"], {name.value: value.text for name, value in pairs})


def _unfolded(declarations: Declarations, near: Node, node: Node) -> str | None:
    def replacement(part: Node) -> str | None:
        callee = declarations.callee(part, near)
        if callee is None or declarations.is_recursive(callee):
            return None
        body = declarations.unfolded(part, near)
        return body.text if body else None

    text = terms.rewrite(node, replacement)
    return text if text != node.text and len(text) < 3 * _LONGEST else None
