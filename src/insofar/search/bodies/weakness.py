"""Finds specifications that ask too little, by having Dafny verify useless bodies."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from insofar.core.synthesis import Weakness
from insofar.search.bodies.code import INDENT
from insofar.search.bodies.plans import Problem
from insofar.search.bodies.printing import show
from insofar.search.bodies.reading import Routine, default_value, item_type
from insofar.search.bodies.scalars import named_values
from insofar.search.bodies.terms import all_of, any_of, negation
from insofar.search.bodies.trials import Bench, Trial

_MOST_CONSTANTS = 6
_LONGEST_CONDITION = 120


def probe(bench: Bench, problem: Problem, line: int) -> tuple[Weakness | None, Trial | None]:
    """The worst weakness, and the body that shows it if that is a whole one."""
    goal = bench.goal

    def body(*statements: str, where: str = "") -> Trial:
        limit = [f"requires {where}"] if where else []
        return Trial([*limit, "{", *(INDENT + each for each in statements), "}"])

    def weak(kind: Literal["constant", "identity"], what: str) -> Weakness:
        return Weakness(goal.name, line, kind, f"a body that {what} meets it")

    impossible = body("assert false;")
    simple = [
        (weak(kind, f"just returns {values}"), body(f"{', '.join(goal.results)} := {values};"))
        for kind, values in _simple_values(goal, problem)
    ] or ([] if goal.results else [(weak("identity", "does nothing"), body())])
    outside = _outside_cases(problem)
    covered = body("assert false;", where=outside)
    constants = [trial for weakness, trial in simple if weakness.kind == "constant"][:2]
    loose = [Trial([f"requires {outside}", *each.lines]) for each in constants if outside]
    trials = [impossible, *(trial for _, trial in simple), *loose, *([covered] if loose else [])]
    while pending := [each for each in trials if each.verified is None]:
        bench.run(pending, {})
    if impossible.verified:
        message = (
            "its preconditions contradict each other, so no call is allowed and any body meets it"
        )
        return Weakness(goal.name, line, "contradictory", message), None
    for weakness, trial in simple:
        if trial.verified:
            return weakness, trial
    # One constant may be the one right answer there. Two cannot both be.
    if len(loose) == 2 and all(each.verified for each in loose) and not covered.verified:
        where = outside if len(outside) <= _LONGEST_CONDITION else "none of its cases applies"
        return Weakness(
            goal.name, line, "open-case", f"it leaves the result open where {where}"
        ), None
    return None, None


def _simple_values(
    goal: Routine, problem: Problem
) -> Iterator[tuple[Literal["constant", "identity"], str]]:
    constants = [
        list(islice(dict.fromkeys(_constants(each, kind, problem)), _MOST_CONSTANTS))
        for each, kind in goal.results.items()
    ]
    inputs = [
        [each for each, given in goal.parameters.items() if _plain(given) == _plain(kind)]
        for kind in goal.results.values()
    ]
    if constants and all(constants):
        for turn in range(max(map(len, constants))):
            yield "constant", ", ".join(each[min(turn, len(each) - 1)] for each in constants)
    if inputs and all(inputs):
        turns = range(max(map(len, inputs)))
        same = (", ".join(each[min(turn, len(each) - 1)] for each in inputs) for turn in turns)
        in_order = ", ".join(each[min(at, len(each) - 1)] for at, each in enumerate(inputs))
        for values in dict.fromkeys((in_order, *same)):
            yield "identity", values


def _plain(kind: str) -> str:
    return {"nat": "int", "string": "seq<char>"}.get(kind, kind)


def _constants(result: str, kind: str, problem: Problem) -> Iterator[str]:
    formula = all_of(problem.facts)
    items = item_type(kind)
    if default := default_value(kind):
        yield '""' if items == "char" else show(default)
    if kind.startswith("array<"):
        yield f"new {items}[0]"
    yield from {"bool": ["true"], "int": ["1"], "nat": ["1"], "real": ["1.0"]}.get(kind, [])
    yield from (show(each) for each in named_values(result, formula) if not each.free)
    literals = [part for part in formula.walk() if part.kind == "literal"]
    if kind in ("int", "nat"):
        # Only a bound on the result itself is likely to be a constant that meets it.
        for fact in problem.facts:
            limits = [each.integer for each in fact.args if each.integer is not None]
            if fact.is_binary("<", "<=", ">", ">=") and any(
                each.value == result for each in fact.args
            ):
                yield from (str(each + step) for each in limits for step in (0, 1))
    elif "char" in (kind, items):
        characters = (each.value for each in literals if each.value.startswith("'"))
        yield from (f"[{each}]" if items else each for each in characters)
        yield from ['"0"'] if items else []
    elif items and (item := default_value(items)):
        yield f"[{show(item)}]"


def _outside_cases(problem: Problem) -> str:
    """Where no `condition ==> claim` applies, for conditions on the inputs alone."""
    cases = (each.args[0] for each in problem.facts if each.is_binary("==>"))
    guards = [each for each in cases if each.free.isdisjoint(problem.unknowns)]
    return show(negation(any_of(guards))) if guards else ""
