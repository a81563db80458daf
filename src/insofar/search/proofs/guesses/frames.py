"""What a loop leaves as it was, and what its collections hold."""

from __future__ import annotations

from collections.abc import Iterator

from insofar.search import terms
from insofar.search.proofs.guesses.elements import index_names
from insofar.search.proofs.guesses.scope import Scope, compatible, element_sort
from insofar.search.proofs.guesses.variations import positions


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
