"""What may be said of each element of a range: taken from the goals, and from the loop's body."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.proofs.guesses.scope import Scope, element_sort
from insofar.search.proofs.paths import Path, assigned_in, is_expression

_LONGEST = 260
_ORDERED = ("int", "real", "char")


@dataclass(frozen=True)
class Claim:
    """A formula about one or two indices. `sought` ones may hold somewhere, and not throughout."""

    indices: tuple[str, ...]
    text: str
    sought: bool = False


def index_names(scope: Scope) -> tuple[str, ...]:
    taken = {
        *scope.locals,
        *scope.fields,
        *(
            p.value
            for p in scope.member.walk()
            if p.role == "variable"
            and p.kind == "variable"
            and scope.declarations.parent[p].kind in ("declare", "for")
        ),
    }
    free = [
        name
        for name in "kmpquvw"
        if name not in taken
        and not scope.declarations.find(name, None, "function", "predicate", "const")
    ]
    return (*free, *(terms.fresh_name(name, scope.declarations.words) for name in ("k_", "m_")))[:2]


def from_goals(scope: Scope, goals: Sequence[str]) -> Iterator[Claim]:
    names = index_names(scope)
    parts = (part for goal in goals for part in terms.closed_parts(terms.read(goal)))
    for node in {terms.key(each): each for each in parts if each.kind == "quantifier"}.values():
        for bound, conditions, body in _flattened(node):
            if len(bound) > 2:
                continue
            for text, sought in _readings(node.value, conditions, body):
                renamed = terms.substitute(terms.read(text), dict(zip(bound, names, strict=False)))
                yield from _claims(scope, renamed, sought)
                if len(bound) == 1:
                    yield from _with_other_counters(scope, renamed, sought)
                else:
                    yield from _with_one_index_fixed(scope, renamed)


def from_code(scope: Scope) -> Iterator[Claim]:
    first, second = index_names(scope)
    for name in scope.of_sort("array<", "seq"):
        if scope.writes_heap and (name in scope.fields or name in scope.of_sort("array")):
            yield from _claims(scope, f"{name}[{first}] == old({name}[{first}])")
        if name in scope.initial:
            yield from _claims(
                scope, f"{name}[{first}] == {terms.wrap(scope.initial[name])}[{first}]"
            )
    for name in scope.of_sort("array2") if scope.writes_heap else ():
        yield from _claims(scope, f"{name}[{first}, {second}] == old({name}[{first}, {second}])")
        yield from _with_one_index_fixed(
            scope, f"{name}[{first}, {second}] == old({name}[{first}, {second}])"
        )
    for text in dict.fromkeys(observations(scope)):
        for general in dict.fromkeys(_generalised(scope, text, first, second)):
            yield from _claims(scope, general)
            if terms.is_binary(terms.read(general), "=="):
                yield from _claims(scope, general, sought=True)


def observations(scope: Scope) -> Iterator[str]:
    """What the body tests and what it stores, at the element in hand."""
    tests = [(terms.read(scope.guard), Path())]
    tests += [(node["guard"], path) for node, path in scope.steps("if", "while")]
    tests += [
        (case["guard"], path) for node, path in scope.steps("if-cases") for case in node.all("case")
    ]
    tests += [(case["guard"], Path()) for case in scope.loop.all("case")]
    for test, path in tests:
        if test.kind not in ("wildcard", "binding-guard"):
            for text in dict.fromkeys((test.text, path.reading(test))):
                yield from _comparisons(terms.read(text))
    for node, path in scope.steps("match"):
        subject = terms.wrap(path.reading(node["subject"]))
        for pattern in (case["pattern"] for case in node.all("case")):
            if scope.declarations.find(pattern.value, pattern, "variant"):
                yield f"{subject}.{pattern.value}?"
            elif pattern.kind in ("int", "char", "string"):
                yield f"{subject} == {pattern.text}"
    for node, path in scope.steps("assign"):
        for target, value in zip(node.all("target"), node.all("value"), strict=False):
            if node.value == ":=" and is_expression(value, scope.declarations):
                for effect in _effects(scope, target, value, path):
                    yield effect
                    if conditions := [
                        each for each in path.conditions if "[" in each or "%" in each
                    ]:
                        yield terms.implies(terms.conjoin(conditions), effect)


def _comparisons(node: Node) -> Iterator[str]:
    node = terms.bare(node)
    yield from (node.text, terms.negation(node.text))
    if terms.is_binary(node, "&&", "||") or node.kind == "unary":
        for child in node.children:
            yield from _comparisons(child)
    for left, operator, right in terms.relations(node):
        if operator[0] in "<>":
            yield from (f"{left.text} {each} {right.text}" for each in ("<=", ">=", "<", ">", "=="))


def _effects(scope: Scope, target: Node, value: Node, path: Path) -> Iterator[str]:
    name, stored = target.text, terms.bare(terms.read(path.reading(value)))
    if target.kind == "index":
        places = [path.reading(target)]
    elif stored.kind == "update":
        places, stored = [f"{name}[{stored['index'].text}]"], stored["item"]
        yield f"{terms.wrap(terms.read(places[0])['index'].text, terms.SUM)} in {name}"
    elif (
        terms.is_binary(stored, "+")
        and stored["right"].kind.endswith("display")
        and (item := stored["right"].get("item"))
    ):
        places, stored = [f"{name}[{counter}]" for counter in scope.counters[:2]], item
        yield f"{terms.wrap(item.text, terms.SUM)} in {name}"
    else:
        if any(part.kind == "index" for part in stored.walk()):
            yield from (
                f"{name} {each} {terms.wrap(stored.text, terms.SUM)}" for each in ("==", "<=", ">=")
            )
        return
    for place in places:
        yield f"{place} == {terms.wrap(stored.text, terms.SUM)}"


def _generalised(scope: Scope, text: str, first: str, second: str) -> Iterator[str]:
    node = terms.read(text)
    counters = [name for name in assigned_in(scope.loop) if name in terms.free_names(node)]
    counters = [name for name in counters if name in scope.counters or name not in scope.names][:3]
    indices = list(dict.fromkeys(terms.key(p) for p in node.walk() if p.role == "index"))[:3]
    versions = [terms.substitute(node, {name: first}) for name in counters]
    versions += [_replaced(node, {index: first}) for index in indices]
    for index, name in itertools.product(indices, counters):
        if (solved := _solved_for(name, terms.read(index), first)) is not None:
            versions.append(
                terms.substitute(terms.read(_replaced(node, {index: first})), {name: solved})
            )
    for one in indices:
        versions += [
            _replaced(node, {one: first, other: second}) for other in indices if other != one
        ]
    for version in versions:
        yield version
        if scope.writes_heap and (earlier := _reading_old_values(scope, version)) != version:
            yield earlier


def _solved_for(name: str, index: Node, value: str) -> str | None:
    """What the counter is when an index such as `start + counter` has that value."""
    index = terms.bare(index)
    if index.kind == "name":
        return value if index.value == name else None
    if not terms.is_binary(index, "+", "-"):
        return None
    left, right = index.children
    value = terms.wrap(value, terms.PRODUCT)
    if name not in terms.free_names(right):
        undo = "-" if index.value == "+" else "+"
        return _solved_for(name, left, f"{value} {undo} {terms.wrap(right.text, terms.PRODUCT)}")
    if name in terms.free_names(left):
        return None
    other = terms.wrap(left.text, terms.PRODUCT)
    return _solved_for(
        name, right, f"{value} - {other}" if index.value == "+" else f"{other} - {value}"
    )


def _replaced(node: Node, indices: dict[str, str]) -> str:
    return terms.rewrite(
        node, lambda part: indices.get(terms.key(part)) if part.role == "index" else None
    )


def _reading_old_values(scope: Scope, text: str) -> str:
    """What the body reads from an array may be what the array held at the start."""
    node = terms.read(text)
    claim = terms.bare(node["right"]) if terms.is_binary(node, "==>") else node
    written = claim.get("left")
    arrays = scope.of_sort("array")
    return terms.rewrite(
        node,
        lambda p: (
            f"old({p.text})"
            if p.kind == "index" and p is not written and p["target"].text in arrays
            else None
        ),
    )


def _flattened(node: Node) -> Iterator[tuple[list[str], list[str], Node]]:
    """The bound names, the conditions that are no mere bounds on them, and each thing claimed."""
    bound = terms.bound_by(node)
    conditions = [each for variable in node.all("variable") for each in variable.all("range")]
    body = terms.bare(node["body"])
    while node.value == "forall" and terms.is_binary(body, "==>"):
        conditions.append(body["left"])
        body = terms.bare(body["right"])
    kept = [text for each in conditions for text in _beyond_bounds(each, bound)]
    if node.value == "exists":
        body = terms.read(terms.conjoin(_beyond_bounds(body, bound)))
    for part in terms.conjuncts(body) if node.value == "forall" else [body]:
        yield bound, kept, part
        if (part.kind, part.value) == (node.kind, node.value):
            for inner, more, claim in _flattened(part):
                yield bound + inner, kept + more, claim


def _beyond_bounds(condition: Node, bound: Sequence[str]) -> Iterator[str]:
    for part in terms.conjuncts(condition):
        links = terms.relations(part)
        sides = [side for left, _, right in links for side in (left, right)]
        is_order = links and all(operator[0] in "<>" for _, operator, _ in links)
        is_plain = all(
            p.kind not in ("index", "call") or not terms.free_names(p).intersection(bound)
            for side in sides
            for p in side.walk()
        )
        if not (is_order and is_plain and terms.free_names(part).intersection(bound)):
            yield part.text


def _readings(quantifier: str, conditions: Sequence[str], body: Node) -> Iterator[tuple[str, bool]]:
    if quantifier == "exists":
        claim = terms.conjoin([*conditions, body.text])
        yield from ((claim, True), (terms.negation(claim), False), (claim, False))
        return
    yield terms.implies(terms.conjoin(conditions), body.text), False
    yield terms.conjoin([*conditions, terms.negation(body.text)]), True
    if conditions:
        yield body.text, False
    if terms.is_binary(body, "<", ">"):
        yield f"{body['left'].text} {body.value}= {body['right'].text}", False


def _with_other_counters(scope: Scope, text: str, sought: bool) -> Iterator[Claim]:
    """What is to hold of the result may hold of another variable on the way."""
    node = terms.read(text)
    for name in [each for each in scope.counters if each in terms.free_names(node)][:1]:
        for other in (each for each in scope.counters[:3] if each != name):
            yield from _claims(scope, terms.substitute(node, {name: other}), sought)


def _with_one_index_fixed(scope: Scope, text: str) -> Iterator[Claim]:
    """An inner loop works along one row of what the outer one builds."""
    first, second = index_names(scope)
    outer = [
        n
        for each in scope.declarations.around(scope.loop)
        if each.kind in ("while", "for")
        for n in assigned_in(each)
    ]
    for name in [
        each for each in dict.fromkeys(outer + scope.counters) if scope.sort(each) == "int"
    ][:4]:
        yield from _claims(scope, terms.substitute(terms.read(text), {second: name}))
        yield from _claims(scope, terms.substitute(terms.read(text), {first: name, second: first}))


def _claims(scope: Scope, text: str, sought: bool = False) -> Iterator[Claim]:
    first, second = index_names(scope)
    used = terms.free_names(terms.read(text))
    if second in used and first not in used:
        text, used = terms.substitute(terms.read(text), {second: first}), used ^ {first, second}
    indices = tuple(name for name in (first, second) if name in used)
    closed = terms.substitute(terms.read(text), dict.fromkeys(indices, "0"))
    has_trigger = any(
        part.kind in ("index", "call") or terms.is_binary(part, "%", "in", "!in", "*")
        for part in terms.read(text).walk()
    )
    if indices and has_trigger and len(text) < _LONGEST and scope.can_name(closed):
        yield Claim(indices, terms.tidy(text), sought)


def orderings(scope: Scope) -> Iterator[Claim]:
    first, _ = index_names(scope)
    for name in scope.of_sort("array<", "seq"):
        if scope.moves(f"{name}[0]") and element_sort(scope.sort(name)) in _ORDERED:
            for counter in scope.counters[:2]:
                yield from _claims(scope, f"{name}[{first}] < {counter}")
