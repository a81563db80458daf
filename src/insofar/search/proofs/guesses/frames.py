"""What a loop leaves as it was, and what its collections hold."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from insofar.search import terms
from insofar.search.proofs.guesses.elements import index_names
from insofar.search.proofs.guesses.scope import Scope, compatible, element_sort
from insofar.search.proofs.guesses.variations import positions
from insofar.search.proofs.paths import Walk, is_expression, statements_after


def frames(scope: Scope) -> Iterator[str]:
    for name in scope.of_sort("array", "object"):
        if name in scope.changed:
            yield from (f"{name} != null", f"fresh({name})")
            yield from (
                f"{name} != {other}" for other in scope.of_sort(scope.sort(name)) if other != name
            )
        if scope.sort(name).startswith("array<"):
            yield f"{name}[..] == old({name}[..])"
            yield f"multiset({name}[..]) == old(multiset({name}[..]))"
            for low, high in (
                (a, b)
                for a in scope.marks
                for b in scope.marks
                if a != b and not scope.moves(a) and not scope.moves(b)
            ):
                if low != "0" or not high.endswith("Length"):
                    yield f"multiset({name}[{low}..{high}]) == old(multiset({name}[{low}..{high}]))"
    for name, index, item in _pending_stores(scope):
        yield f"multiset({name}[..][{index} := {item}]) == old(multiset({name}[..]))"
    for name in scope.fields:
        yield f"{name} == old({name})"
    for name in ("this", *scope.of_sort("object")):
        values = [each for each in scope.signature(name) or () if getattr(each, "owner", None)]
        prefix = "" if name == "this" else f"{name}."
        for member in values[0].owner.all("member") if values else ():
            if member.kind == "predicate" and not member.all("parameter"):
                yield f"{prefix}{member.value}()"
            for field in (
                prefix + each.value for each in member.all("variable") if member.kind == "field"
            ):
                yield f"{field} == old({field})"
                if scope.sort(field).startswith("set"):
                    yield from (f"fresh({field})", f"fresh({field} - old({field}))")


def _pending_stores(scope: Scope) -> Iterator[tuple[str, str, str]]:
    """A loop that shifts items leaves a hole, which the code after it fills."""
    tail = Walk(scope.declarations, statements_after(scope.declarations, scope.loop))
    for node, path in tail.steps:
        if node.kind == "assign" and node["target"].kind == "index" and node.value == ":=":
            target = node["target"]
            if is_expression(node["value"], scope.declarations):
                yield (
                    target["target"].text,
                    path.reading(target["index"]),
                    path.reading(node["value"]),
                )


def orderings(scope: Scope) -> Iterator[str]:
    """All that one collection holds is on one side of a value, or of all that another holds."""
    item, other = index_names(scope)
    holders = [n for n in scope.of_sort("seq<int", "set<int", "multiset<int") if n in scope.changed]
    for name, operator in itertools.product(holders[:4], ("<", "<=", ">", ">=")):
        for value in [each for each in scope.of_sort("int") if each not in scope.counters[:1]][:4]:
            yield f"forall {item} :: {item} in {name} ==> {item} {operator} {value}"
        for second in (each for each in holders[:4] if each != name and operator[0] == "<"):
            both = f"{item} in {name} && {other} in {second}"
            yield f"forall {item}, {other} :: {both} ==> {item} {operator} {other}"


def contents(scope: Scope) -> Iterator[str]:
    """Whatever a collection holds came from the part of the input that has been seen."""
    item, _ = index_names(scope)
    sources = scope.of_sort("array<", "seq")
    for name in (
        each for each in scope.of_sort("seq", "set", "multiset", "map") if each in scope.changed
    ):
        for source in sources:
            if source != name and compatible(
                element_sort(scope.sort(name)), element_sort(scope.sort(source))
            ):
                for seen in (f"{source}[..{at}]" for at in positions(scope)[:4]):
                    yield f"forall {item} :: {item} in {name} ==> {item} in {seen}"
                    yield f"forall {item} :: {item} in {seen} ==> {item} in {name}"
    for node, path in scope.steps("assign"):
        stored = terms.bare(node["value"])
        if stored.kind == "update" and scope.sort(name := node["target"].text).startswith("map"):
            key, value = path.reading(stored["index"]), path.reading(stored["item"])
            if value in scope.counters:
                found = terms.substitute(terms.read(key), {value: f"{name}[{item}]"})
                claim = f"0 <= {name}[{item}] < {value} && {terms.wrap(found, terms.SUM)} == {item}"
                yield f"forall {item} :: {item} in {name} ==> {claim}"
