"""Goals with a bound, a sequence or a result replaced by what the loop has reached so far."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.proofs.guesses.scope import Scope, compatible

_MOST_COUNTERS = 4
_MOST_RENAMINGS = 12


def renamings(scope: Scope, goal: str) -> list[str]:
    """The goal, and the goal with variables that change in place of its results."""
    results = [each.value for each in scope.member.all("result")]
    used = terms.free_names(terms.read(goal))
    loose = [
        n
        for n in sorted(used)
        if n not in scope.changed and (n in results or not scope.can_name(n))
    ][:2]
    others = [name for name in scope.locals if name in scope.names and name not in used]
    parameters = [each.value for each in scope.member.all("parameter")]
    others = sorted(
        (name for name in others if name not in parameters),
        key=lambda name: name not in scope.changed,
    )
    others += [f"{name}[..]" for name in others if scope.sort(name).startswith("array<")]

    def options(name: str) -> list[str]:
        sort = scope.sort(name) or _declared_sort(scope, name)
        alike = [each for each in others if not sort or compatible(sort, scope.sort(each))]
        return [name] * (name in scope.names) + alike

    choices = itertools.islice(itertools.product(*map(options, loose)), _MOST_RENAMINGS)
    texts = (
        terms.substitute(terms.read(goal), dict(zip(loose, each, strict=True))) for each in choices
    )
    return [text for text in dict.fromkeys(texts) if scope.can_name(text)]


def variations(scope: Scope, goal: str) -> Iterator[str]:
    node = terms.read(goal)
    yield goal
    groups: dict[str, list[Node]] = {}
    for part in terms.closed_parts(node):
        if part is not node and not _is_looked_into(node, part):
            groups.setdefault(terms.key(part), []).append(part)
    for group in groups.values():
        for new in _replacements(scope, group[0]):
            for chosen in [group, *([each] for each in group if 1 < len(group) <= 4)]:
                yield terms.tidy(terms.rewrite(node, dict.fromkeys(chosen, new).get))
    sequences = [group for group in groups.values() if _is_whole_sequence(scope, group[0])]
    if len(sequences) > 1:
        for count in scope.counters[:2]:
            cut = {p: next(slices(scope, p, count)) for group in sequences for p in group}
            yield terms.rewrite(node, cut.get)


def positions(scope: Scope) -> list[str]:
    counters = scope.counters[:_MOST_COUNTERS]
    return [terms.shifted(name, step) for step in (0, 1, -1) for name in counters]


def slices(scope: Scope, sequence: Node, position: str) -> Iterator[str]:
    """The prefix and the suffix at a position, in the shape in which the sequence is written."""
    if (sequence.kind, sequence.value) == ("builtin", "old"):
        yield from (f"old({each})" for each in slices(scope, sequence["item"], position))
        return
    whole, low, high = terms.wrap(sequence.text), "", ""
    if sequence.kind == "slice":
        whole = sequence["target"].text
        low, high = (each.text if (each := sequence.get(role)) else "" for role in ("low", "high"))
    yield f"{whole}[{low}..{position}]"
    yield f"{whole}[{position}..{high}]"


def _replacements(scope: Scope, part: Node) -> Iterator[str]:
    sort = scope.sort(part.text)
    if sort == "int" and part.kind in ("name", "int", "size", "member", "binary"):
        yield from (each for each in positions(scope) if each != part.text)
    elif _is_whole_sequence(scope, part):
        for position in positions(scope)[:8]:
            yield from slices(scope, part, position)
    if part.kind == "name" and sort != "int":
        yield from (n for n in scope.changed if n != part.text and compatible(sort, scope.sort(n)))


def _is_whole_sequence(scope: Scope, part: Node) -> bool:
    return part.kind in ("name", "slice", "member") and scope.sort(part.text).startswith("seq")


def _is_looked_into(root: Node, part: Node) -> bool:
    return part.role == "target" or any(
        e.kind in ("size", "unary") and part.kind != "call" and e.children[0] is part
        for e in root.walk()
    )


def _declared_sort(scope: Scope, name: str) -> str:
    results: Sequence[Node] = [each for each in scope.member.all("result") if each.value == name]
    declared = results[0]["type"].value if results else ""
    plain = {"nat": "int", "string": "seq<char>", **{n: n for n in ("int", "bool", "real", "char")}}
    return plain.get(declared) or (
        f"{declared}<>" if declared in ("seq", "set", "array", "multiset", "map") else ""
    )
