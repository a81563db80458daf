"""Equations between what the loop accumulates and the functions of the specification."""

from __future__ import annotations

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import FUNCTIONS
from insofar.search.execution.values import FAILURES, OPERATORS
from insofar.search.proofs.guesses.scope import Scope, compatible, is_number
from insofar.search.proofs.guesses.variations import positions, slices

_MOST_CALLS = 260
_MOST_ALIKE = 3
_MOST_OPERANDS = 70
_MOST_SCALED = 12
_COLLECTIONS = ("seq", "set", "multiset")


def equations(scope: Scope, goals: Sequence[str]) -> Iterator[str]:
    stated = [p.text for goal in goals for p in terms.closed_parts(terms.read(goal))]
    stated = [text for text in dict.fromkeys(stated + scope.mentioned) if len(text) < 80]
    cuts = list(_cuts(scope, stated))
    calls = list(_calls(scope, goals, stated, cuts))
    subjects = _subjects(scope, stated)
    bags = (
        [f"multiset({each})" for each in cuts]
        if any(s.startswith("multiset") for s in subjects)
        else []
    )
    elements = [
        f"{name}[{at}]" for name in scope.of_sort("array<", "seq") for at in positions(scope)
    ]
    pool = [*subjects, *stated, *calls, *cuts, *bags, *elements, *scope.marks]
    classes: dict[object, list[str]] = defaultdict(list)
    for text in dict.fromkeys(pool):
        if (values := scope.signature(text)) is not None and scope.sort(text) != "function":
            classes[_kind(scope, text), values].append(text)
    for alike in classes.values():
        anchor = next((t for t in alike if t in subjects or not scope.moves(t)), None)
        rest = [
            t for t in alike if t != anchor and (t in calls or t in subjects or anchor in subjects)
        ]
        if anchor and (scope.sort(anchor) != "bool" or anchor in subjects):
            yield from (_equal(anchor, each) for each in rest[:_MOST_ALIKE])
    for text in calls:
        if scope.sort(text) == "bool":
            yield from (text, f"!{text}")
    wholes = [
        t for t in dict.fromkeys(stated + calls + bags + cuts) if scope.signature(t) is not None
    ]
    yield from _sums(
        scope, subjects, scope.distinct([*subjects, *calls, *cuts, *bags, *scope.names]), wholes
    )


def _subjects(scope: Scope, stated: Sequence[str]) -> list[str]:
    """What changes, in the forms in which it may be compared."""
    found = list(scope.changed)
    found += [f"{name}[..]" for name in scope.of_sort("array<") if scope.moves(f"{name}[..]")]
    if any(text.startswith("multiset") for text in stated):
        found += [f"multiset({each})" for each in found if scope.sort(each).startswith("seq")]
    return found


def _cuts(scope: Scope, stated: Sequence[str]) -> Iterator[str]:
    wholes = [*scope.of_sort("seq"), *(f"{name}[..]" for name in scope.of_sort("array<"))]
    wholes += [
        text
        for text in stated
        if scope.sort(text).startswith("seq") and terms.read(text).kind in ("slice", "builtin")
    ]
    for whole in dict.fromkeys(wholes):
        yield whole
        for position in positions(scope)[:9]:
            yield from (
                each
                for each in slices(scope, terms.read(whole), position)
                if scope.signature(each) is not None
            )


def _calls(
    scope: Scope, goals: Sequence[str], stated: Sequence[str], cuts: Sequence[str]
) -> Iterator[str]:
    """Each function in sight, on what the goals give it and on what the loop has reached."""
    declarations = scope.declarations
    roots = [*map(terms.read, goals), scope.member]
    examples: dict[Node, list[Node]] = defaultdict(list)
    for call, callee in (
        each for root in roots for each in declarations.calls_in(root, scope.member)
    ):
        examples[callee].append(call)
    for callee in declarations.reached_from(scope.member):
        if callee.kind in FUNCTIONS and not declarations.receiver(callee):
            examples.setdefault(callee, [])
    for callee, calls in examples.items():
        heads = [call["callee"].text for call in calls if scope.can_name(call["callee"].text)]
        options = []
        for place, formal in enumerate(callee.all("parameter")):
            given = [
                each.text for call in calls for each in call.all("argument")[place : place + 1]
            ]
            options.append(_arguments(scope, formal["type"], given, cuts))
        ranked = sorted(
            itertools.islice(
                itertools.product(*(list(enumerate(each)) for each in options)), 20 * _MOST_CALLS
            ),
            key=lambda chosen: sum(rank**0.5 for rank, _ in chosen),
        )
        for chosen in ranked[:_MOST_CALLS]:
            text = f"{[*heads, callee.value][0]}({', '.join(each for _, each in chosen)})"
            if scope.signature(text) is not None:
                yield text


def _arguments(
    scope: Scope, declared: Node, given: Sequence[str], cuts: Sequence[str]
) -> list[str]:
    usable = [text for text in given if scope.signature(text) is not None]
    name = {"nat": "int", "string": "seq"}.get(declared.value, declared.value.removesuffix("?"))
    sort = (
        scope.sort(usable[0])
        if usable
        else name
        if name in ("int", "bool", "real", "char")
        else f"{name}<>"
    )
    if not usable and (named := scope.declarations.type_named(name, scope.member)):
        sort = (
            "data type"
            if named.all("constructor")
            else "object"
            if named.kind == "class"
            else "int"
        )
    more = [*scope.changed, *scope.names]
    if sort == "int":
        ahead = [terms.shifted(each, 2) for each in scope.counters[:1]]
        more = [*scope.counters, *positions(scope), *scope.marks[:8], *ahead]
    elif sort.startswith("seq"):
        more += cuts
    return scope.distinct([*usable, *(each for each in more if compatible(sort, scope.sort(each)))])


def _sums(
    scope: Scope, subjects: Sequence[str], operands: Sequence[str], wholes: Sequence[str]
) -> Iterator[str]:
    """`done + rest == whole`, and likewise with a product."""
    results: dict[object, str] = {}
    for text in (*subjects, *wholes):
        if is_number(scope.sort(text)) or scope.sort(text).startswith(_COLLECTIONS):
            results.setdefault((_kind(scope, text), scope.signature(text)), text)
    for subject in subjects:
        kind = _kind(scope, subject)
        alike = [each for each in operands if each != subject and _kind(scope, each) == kind]
        alike = [each for each in alike if len(set(scope.signature(each) or ())) > 1]
        operators = "+*" if is_number(kind) else "+" if kind in _COLLECTIONS else ""
        found = 0
        for other, operator in itertools.product(alike[: 4 * _MOST_OPERANDS], operators):
            for left, right in [(subject, other), (other, subject)][: 1 + (kind == "seq")]:
                whole = results.get((kind, _combined(scope, left, operator, right)))
                plain = all(
                    terms.read(each).kind == "name" for each in (left, right, whole or left)
                )
                if (
                    whole
                    and whole not in (left, right)
                    and not (plain and operator == "+" and is_number(kind))
                    and found < 6
                ):
                    found += 1
                    yield _equal(f"{terms.wrap(left)} {operator} {terms.wrap(right)}", whole)
        if is_number(kind):
            yield from _products(scope, subject, alike)
            for text in _scaled(scope, subject, alike):
                if whole := results.get((kind, scope.signature(text))):
                    yield _equal(text, whole)
        elif kind in ("multiset", "set"):
            parts = [each for each in subjects if each in alike]
            parts += [
                t for t in wholes if t.startswith(("{", "multiset{")) and _kind(scope, t) == kind
            ]
            for rest in (c for count in (2, 3) for c in itertools.combinations(parts[:6], count)):
                text = " + ".join((subject, *rest))
                if whole := results.get((kind, scope.signature(text))):
                    yield _equal(text, whole)


def _scaled(scope: Scope, subject: str, operands: Sequence[str]) -> Iterator[str]:
    """`done + factor * rest`, where the rest is a call."""
    calls = [t for t in operands if terms.read(t).kind == "call" and scope.moves(t)][:_MOST_SCALED]
    for factor, rest in itertools.product(scope.counters[:4], calls):
        if len({subject, factor} - terms.free_names(terms.read(rest))) == 2:
            yield f"{subject} + {factor} * {rest}"


def _products(scope: Scope, subject: str, operands: Sequence[str]) -> Iterator[str]:
    """`total == count * unit`, where the unit is a call."""
    wanted = scope.signature(subject)
    calls = [each for each in operands if terms.read(each).kind == "call"][:_MOST_OPERANDS]
    for count, unit in itertools.product(positions(scope), calls):
        if subject not in count and _combined(scope, count, "*", unit) == wanted:
            yield _equal(subject, f"{terms.wrap(count)} * {unit}")


def _combined(scope: Scope, left: str, operator: str, right: str) -> tuple[Any, ...] | None:
    with contextlib.suppress(*FAILURES):
        return tuple(
            map(OPERATORS[operator], scope.signature(left) or (), scope.signature(right) or ())
        )
    return None


def _kind(scope: Scope, text: str) -> str:
    return scope.sort(text).partition("<")[0]


def _equal(left: str, right: str) -> str:
    return f"{terms.wrap(left, terms.SUM)} == {terms.wrap(right, terms.SUM)}"
