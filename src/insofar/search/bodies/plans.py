"""Turns a method's postconditions into plans: a value to compute for each result, in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

from insofar.search.bodies import scalars, sequences
from insofar.search.bodies.reading import Routine, Specification, default_value, item_type
from insofar.search.bodies.terms import (
    ABSENT,
    SLOT,
    TRUE,
    Term,
    all_of,
    binary,
    conditional,
    conjuncts,
    is_expression,
    name,
    negation,
    rewrite,
    size,
    substitute,
)

Steps: TypeAlias = tuple[tuple[str, Term], ...]

_MOST_VALUES = 8
_DEEPEST_CASES = 4


@dataclass(frozen=True)
class Problem:
    """The postconditions as facts about unknowns.

    An array that is returned or changed is solved for as a sequence: `arrays` names, for each
    such unknown, the array that it is then copied to.
    """

    unknowns: Mapping[str, str]
    facts: tuple[Term, ...]
    arrays: Mapping[str, str]


def problem_of(specification: Specification, goal: Routine, fresh: Iterator[str]) -> Problem:
    changed = [each.text for each in goal.node.clauses("modifies")]
    kinds = {**goal.results, **{a: goal.parameters[a] for a in changed if a in goal.parameters}}
    stand_ins = {each: next(fresh) for each, kind in kinds.items() if kind.startswith("array<")}

    def as_sequences(part: Term) -> Term | None:
        if part.kind == "other" and part.value.startswith("old"):
            return part.args[0]
        if part.kind == "other" and part.value.startswith("fresh"):
            return all_of(())
        if part.kind == "name" and part.value in stand_ins:
            return name(stand_ins[part.value])
        array = part.args[0].value if part.args and part.args[0].kind == "name" else ""
        if array in stand_ins and part.kind == "member":
            return part if array in changed else size(name(stand_ins[array]))
        if array in stand_ins and part.kind == "slice" and part.args[1:] == (ABSENT, ABSENT):
            return name(stand_ins[array])
        return None

    formula = specification.unfold(all_of(goal.clauses("ensures")), frozenset(kinds))
    lengths = [
        binary("==", size(name(stand_in)), Term("member", "Length", (name(array),)))
        for array, stand_in in stand_ins.items()
        if array in changed
    ]
    unknowns = {
        stand_ins.get(each, each): kind.replace("array", "seq", 1) if each in stand_ins else kind
        for each, kind in kinds.items()
        if each in stand_ins or each in goal.results
    }
    facts = (*lengths, *conjuncts(rewrite(formula, as_sequences)))
    return Problem(unknowns, facts, {stand_in: array for array, stand_in in stand_ins.items()})


def plans(specification: Specification, goal: Routine, problem: Problem) -> Iterator[Steps]:
    solver = _Solver(goal.parameters)
    yield from solver.together(problem.unknowns, problem.facts)
    if not problem.arrays and problem.unknowns:
        yield from _such_that(problem)
    if len(problem.unknowns) == 1:
        # A function of the file that has the method's own type may be what the author meant.
        [(unknown, kind)] = problem.unknowns.items()
        checks = {part.value for each in goal.clauses("requires") for part in each.walk()}
        for other in (*specification.functions.values(), *specification.methods):
            same = list(other.parameters.values()) == list(goal.parameters.values())
            if same and other.result_type == kind and other.name not in checks:
                call = Term("call", other.name, tuple(map(name, goal.parameters)))
                yield ((unknown, call),)


def _such_that(problem: Problem) -> Iterator[Steps]:
    """Leaves the search to Dafny's `:|`, which needs bounds on integers and a known solution."""
    if not all(kind in scalars.INTEGERS for kind in problem.unknowns.values()):
        return
    names, formula = tuple(problem.unknowns), all_of(problem.facts)
    defaults = [
        [value for value in scalars.named_values(each, formula) if value.kind == "literal"][:1]
        for each in names
    ]
    if len(names) > 1 and all(defaults):
        found = all_of(scalars.when_found(names, formula, [each[0] for each in defaults]))
        otherwise = (default[0] for default in defaults)
        yield ((", ".join(names), Term("such-that", "", (found, *otherwise), names)),)
    yield ((", ".join(names), Term("such-that", "", (formula,), names)),)


def is_arbitrary(value: Term) -> bool:
    """Whether it takes whatever comes first, with no test that says what is wanted."""
    searches = (part for part in value.walk() if part.kind in ("first", "last"))
    return value.kind == "such-that" or any(each.args[2] == TRUE for each in searches)


class _Solver:
    def __init__(self, scope: Mapping[str, str]) -> None:
        self._scope = scope

    def together(self, unknowns: Mapping[str, str], facts: Sequence[Term]) -> list[Steps]:
        """Equations remove unknowns; then each that is left is solved from its own clauses."""
        if len(unknowns) <= 1:
            found = ((each, self.alone(each, kind, facts)) for each, kind in unknowns.items())
            return [((each, value),) for each, values in found for value in values] or (
                [] if unknowns else [()]
            )
        defined = [
            (bool(value.free & unknowns.keys()), each, value)
            for each, kind in unknowns.items()
            for value in scalars.equations(each, kind, facts)
        ]
        if defined:
            waits, each, value = min(defined, key=lambda found: found[0])
            rest = {other: kind for other, kind in unknowns.items() if other != each}
            known = conjuncts(substitute(all_of(facts), {each: value})) if waits else facts
            step = ((each, value),)
            return [later + step if waits else step + later for later in self.together(rest, known)]
        for each, kind in unknowns.items():
            rest = {other: kind for other, kind in unknowns.items() if other != each}
            own = [fact for fact in _spread(facts) if not fact.free & rest.keys()]
            if (values := self.alone(each, kind, own)) and (later := self.together(rest, facts)):
                return [((each, value), *steps) for value, steps in _abreast(values, later)]
        return []

    def alone(self, unknown: str, kind: str, facts: Sequence[Term], depth: int = 0) -> list[Term]:
        facts = [each for each in _spread(facts) if unknown in each.free]
        values = _distinct(self._values(unknown, kind, facts, depth))
        return list(islice(values, _MOST_VALUES))

    def _values(self, unknown: str, kind: str, facts: list[Term], depth: int) -> Iterator[Term]:
        if stated := list(scalars.equations(unknown, kind, facts)):
            # The shortest is often a closed form of the others.
            yield from sorted(stated, key=lambda each: each.weight)[:3]
            return
        items = item_type(kind)
        if items:

            def solve_item(item: str, claims: Sequence[Term]) -> list[Term]:
                return [each for each in self.alone(item, items, claims) if is_expression(each)]

            yield from sequences.maps(unknown, facts, solve_item)
            yield from sequences.sorts(unknown, items, facts)
            yield from sequences.filters(unknown, facts)
        if kind.startswith("set<"):
            for found in sequences.filters(unknown, facts):
                yield Term("collect", "", found.args, found.bound)
        if kind.startswith("("):
            yield from self._tuples(unknown, kind, facts)
        if depth < _DEEPEST_CASES and kind != "bool":
            yield from self._cases(unknown, kind, facts, depth)
        yield from scalars.choices(unknown, kind, facts)
        if kind != "bool":
            yield from scalars.searches(unknown, kind, facts, self._scope)

    def _cases(self, unknown: str, kind: str, facts: list[Term], depth: int) -> Iterator[Term]:
        """One branch for each condition that does not depend on the unknown."""
        cases: dict[Term, list[Term]] = {}
        always = []
        for fact in facts:
            if fact.is_binary("==>") and unknown not in fact.args[0].free:
                cases.setdefault(fact.args[0], []).append(fact.args[1])
            else:
                always.append(fact)
        solved = [
            (guard, values)
            for guard, claims in cases.items()
            if (values := self.alone(unknown, kind, [*claims, *always], depth + 1))
        ]
        if not solved:
            return
        otherwise = self.alone(unknown, kind, always, depth + 1)
        fallback = [each for each in [default_value(kind)] if each]
        endings = [(solved[:-1], solved[-1][1]), (solved, otherwise or fallback)]
        for branches, last in endings[len(solved) == 1 :]:
            longest = max(len(values) for values in (last, *(pair[1] for pair in branches)))
            for turn in range(min(longest, 3) if last else 0):
                value = last[min(turn, len(last) - 1)]
                for guard, values in reversed(branches):
                    value = conditional(guard, values[min(turn, len(values) - 1)], value)
                yield value

    def _tuples(self, unknown: str, kind: str, facts: list[Term]) -> Iterator[Term]:
        kinds = [each.strip() for each in kind[1:-1].split(",")]
        parts = {
            Term("member", str(at), (name(unknown),)): name(f"{at} ") for at in range(len(kinds))
        }
        known = conjuncts(rewrite(all_of(facts), parts.get))
        names = [each.value for each in parts.values()]
        for steps in self.together(dict(zip(names, kinds, strict=True)), known):
            values: dict[str, Term] = {}
            for each, value in steps:
                values[each] = substitute(value, values)
            if all(map(is_expression, values.values())):
                slots = f"({', '.join(SLOT * len(kinds))})"
                yield Term("other", slots, tuple(values[each] for each in names))


def _spread(facts: Iterable[Term]) -> Iterator[Term]:
    """Each fact as small as it gets, with `if` as two implications."""
    for fact in facts:
        if fact.kind == "and":
            yield from _spread(fact.args)
        elif fact.kind == "if":
            guard, then, otherwise = fact.args
            yield binary("==>", guard, then)
            yield binary("==>", negation(guard), otherwise)
        else:
            yield fact


def _distinct(terms: Iterable[Term]) -> Iterator[Term]:
    seen = set()
    for term in terms:
        if term not in seen:
            seen.add(term)
            yield term


def _abreast(values: list[Term], later: list[Steps]) -> Iterator[tuple[Term, Steps]]:
    for turn in range(max(len(values), len(later))):
        yield values[min(turn, len(values) - 1)], later[min(turn, len(later) - 1)]
