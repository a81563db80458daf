"""Finds the values that a bound variable can take, so that a quantifier can be run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from insofar.compiler.errors import UnsupportedError
from insofar.compiler.terms import ABSENT, Term, Variable, is_total, number, plus
from insofar.compiler.types import INT

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
_MOST_VALUES = 10**7


@dataclass
class Source:
    """`values` is a collection, `every` value of the type, or a `range` of codes or numbers."""

    variable: Variable
    values: Term


def clauses(
    variables: list[Variable], conditions: list[Term], *, endless: bool = False
) -> list[Source | Term]:
    """A comprehension's `for` and `if` clauses. No condition runs before one that guards it.

    An `endless` search may have no last value, as the proof says that it ends.
    """
    free, pending = list(variables), list(conditions)
    found: list[Source | Term] = []
    while True:
        waiting: list[Term] = []
        for condition in pending:
            is_ready = not condition.variables() & set(free) and (
                not waiting or is_total(condition)
            )
            (found if is_ready else waiting).append(condition)
        pending = waiting
        if not free:
            return found
        options = (
            _Search(each, free, pending).source(endless and len(variables) == 1) for each in free
        )
        if (chosen := next(filter(None, options), None)) is None:
            raise UnsupportedError(f"`{free[0].name}`, which has no bounds that can be run")
        source, used = chosen
        found.append(source)
        free.remove(source.variable)
        pending = [each for each in pending if each not in used]


class _Search:
    def __init__(self, variable: Variable, free: list[Variable], conditions: list[Term]) -> None:
        self._variable, self._free, self._conditions = variable, set(free), conditions

    def source(self, endless: bool) -> tuple[Source, list[Term]] | None:
        """With the conditions that it makes true."""
        variable, kind = self._variable, self._variable.type.kind
        for position, condition in enumerate(self._conditions):
            if condition.op == "in" and condition.args[0].reads(variable):
                if self._can_run(condition.args[1], position):
                    return Source(variable, condition.args[1]), [condition]
            elif condition.op == "==":
                for one, other in (condition.args, condition.args[::-1]):
                    if one.reads(variable) and self._can_run(other, position):
                        return Source(variable, Term("only", args=[other])), [condition]
        if kind not in ("int", "bv", "char"):
            is_finite = kind == "bool" or (
                (declaration := variable.type.declaration)
                and not any(each.get("parameter") for each in declaration.node.all("constructor"))
            )
            return (Source(variable, Term("every", variable.type)), []) if is_finite else None
        lows, highs = (list(self._bounds(variable, side, {variable})) for side in ("<", ">"))
        used = [condition for _, condition in lows + highs if condition]
        low, high = _extreme("max", lows), _extreme("min", highs)
        if kind != "int":
            low = number(0) if low is ABSENT else low
            high = (
                number(2**variable.type.size if kind == "bv" else 0x110000) if not highs else high
            )
        is_vast = low.op == high.op == "literal" and high.data - low.data > _MOST_VALUES
        if not endless and (low is ABSENT or high is ABSENT or is_vast):
            return None
        return Source(variable, Term("range", variable.type, [low, high])), used

    def _bounds(
        self, variable: Variable, side: str, seen: set[Variable]
    ) -> Iterator[tuple[Term, Term | None]]:
        """For `<`, inclusive lower bounds; for `>`, exclusive upper ones."""
        for position, condition in enumerate(self._conditions):
            for operator, other in _comparisons(condition, variable):
                if operator[0] == side or operator == "==":
                    continue
                shift = {">": 1, ">=": 0, "<": 0, "<=": 1}[operator]
                if self._can_run(other, position, side):
                    yield plus(_code(other), shift), condition
                elif other.op == "variable" and other.data in self._free - seen:
                    seen.add(other.data)
                    for bound, _ in self._bounds(other.data, side, seen):
                        yield plus(bound, shift - (side == ">")), None

    def _can_run(self, term: Term, position: int, side: str = "") -> bool:
        """A partial term needs what comes before it to be sure to hold, for some value."""
        if term.variables() & self._free:
            return False
        return is_total(term) or all(
            self._leaves_room(each, side) for each in self._conditions[:position]
        )

    def _leaves_room(self, condition: Term, side: str) -> bool:
        """Whether it orders two free integers, or bounds one on the side opposite to `side`."""
        return is_total(condition) and any(
            (other.op == "variable" and other.data in self._free)
            or (operator[0] == (side or ">") and not other.variables() & self._free)
            for variable in self._free
            if variable.type.kind == "int"
            for operator, other in _comparisons(condition, variable)
        )


def _comparisons(condition: Term, variable: Variable) -> Iterator[tuple[str, Term]]:
    """The condition as `variable operator other`."""
    if condition.op not in _MIRRORED:
        return
    left, right = condition.args
    for one, operator, other in (
        (left, condition.op, right),
        (right, _MIRRORED[condition.op], left),
    ):
        while one.op in ("+", "-") and one.type == INT:
            inner, rest = one.args
            if one.op == "+" and variable in rest.variables():
                inner, rest = rest, inner
            if rest.op == "literal":
                other = plus(other, rest.data if one.op == "-" else -rest.data)
            else:
                other = Term("+" if one.op == "-" else "-", INT, [other, rest])
            one = inner
        if one.reads(variable):
            yield operator, other


def _code(term: Term) -> Term:
    if term.type.kind != "char":
        return term
    return number(ord(term.data)) if term.op == "literal" else Term("cast", INT, [term])


def _extreme(which: str, bounds: list[tuple[Term, Term | None]]) -> Term:
    terms = [term for term, _ in bounds]
    if len(terms) > 1:
        if all(term.op == "literal" for term in terms):
            return number((max if which == "max" else min)(term.data for term in terms))
        return Term(which, INT, terms)
    return terms[0] if terms else ABSENT
