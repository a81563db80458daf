"""Hints that prove nothing themselves, but show the solver a term or a definition."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import FUNCTIONS, Declarations
from insofar.search.execution.machine import Machine
from insofar.search.execution.values import State
from insofar.search.proofs.guesses.goals import pieces
from insofar.search.proofs.hints import Hint

_FUEL = 6
_MOST_INSTANCES = 8


def fuel(declarations: Declarations, member: Node) -> Iterator[Hint]:
    for function in declarations.reached_from(member):
        is_near = declarations.home(function) in declarations.around(member)
        if (
            function.kind in FUNCTIONS
            and is_near
            and function is not member
            and declarations.is_recursive(function)
        ):
            yield Hint("attribute", member, f"{{:fuel {function.value}, {_FUEL}}}")


def reveals(declarations: Declarations, member: Node) -> Iterator[str]:
    for function in declarations.reached_from(member):
        is_opaque = function.has("opaque") or any(
            each.value == "opaque" for each in function.all("attribute")
        )
        if function.kind in FUNCTIONS and is_opaque and function is not member:
            yield f"reveal {function.value}();"


def facts_behind(
    machine: Machine, goal: Node, near: Node, known: Sequence[str], states: Sequence[State]
) -> Iterator[str]:
    """Steps towards a goal: witnesses for what it says exists, and cases of what is known.

    With no states to test them on, Dafny is left to sort them out.
    """
    declarations, member = machine.declarations, machine.member
    claims = list(dict.fromkeys(pieces(declarations, member, goal)))
    names = [each.value for each in declarations.variables_at(near)]
    parts = [
        p.text
        for text in claims
        for p in terms.closed_parts(terms.read(text))
        if p.kind in ("name", "int", "member", "size", "index", "binary")
    ]
    values = list(
        dict.fromkeys(
            [
                "0",
                *parts,
                *names,
                *(f"{each} - 1" for each in parts if each.endswith(("|", "Length"))),
            ]
        )
    )
    if states:
        values = [text for text in values if type(machine.value(text, states[0])) is not bool]
    for text in dict.fromkeys(
        [*claims, *(p for each in known for p in pieces(declarations, member, terms.read(each)))]
    ):
        node = terms.bare(terms.read(text))
        if node.kind == "quantifier" and len(node.all("variable")) <= 2:
            yield from itertools.islice(
                _instances(machine, node, values[:14], states), _MOST_INSTANCES
            )


def _inner_witnesses(
    machine: Machine, claim: str, values: Sequence[str], states: Sequence[State]
) -> Iterator[str]:
    """A witness may be one only because something else exists."""
    parts = map(terms.read, pieces(machine.declarations, machine.member, terms.read(claim)))
    for node in itertools.islice((each for each in parts if each.value == "exists"), 1):
        yield from itertools.islice(_instances(machine, node, values, states, 1), 1)


def _instances(
    machine: Machine, node: Node, values: Sequence[str], states: Sequence[State], depth: int = 0
) -> Iterator[str]:
    bound = terms.bound_by(node)
    ranges = [each.text for variable in node.all("variable") for each in variable.all("range")]
    is_existential = node.value == "exists"
    body = (
        terms.conjoin([*ranges, node["body"].text])
        if is_existential
        else terms.implies(terms.conjoin(ranges), node["body"].text)
    )
    for chosen in itertools.islice(itertools.product(values, repeat=len(bound)), 100):
        instance = terms.tidy(
            terms.substitute(terms.read(body), dict(zip(bound, chosen, strict=True)))
        )
        outcomes = [machine.value(instance, state) for state in states[:30]]
        if not states or all(each is True for each in outcomes):
            if is_existential and states and not depth:
                yield from _inner_witnesses(machine, instance, values, states)
            yield f"assert {instance};"
        elif is_existential and True in outcomes and all(type(each) is bool for each in outcomes):
            yield f"assert {terms.implies(instance, node.text)};"
