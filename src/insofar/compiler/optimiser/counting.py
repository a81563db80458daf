"""A `while` that only counts towards a fixed end becomes a `for` over a `range`."""

from __future__ import annotations

from collections import Counter

from insofar.compiler.terms import Term, assign, assigned_in, block, number, plus, same
from insofar.compiler.types import INT

_STEADY = ("variable", "literal", "constant", "+", "-", "*", "/", "%", "negate", "size", "length")
# The step, and how far past the guard's bound the counter stops.
_DIRECTIONS = {"<": (1, 0), "<=": (1, 1), ">": (-1, 0), ">=": (-1, -1)}


def with_counting_loops(body: Term) -> Term:
    uses = Counter(term.data for term in body.walk() if term.op == "variable")

    def visit(part: Term) -> Term:
        if part.op != "block":
            return part
        statements: list[Term] = []
        for original in part.args:
            statement = original.mapped(visit)
            if statement.op == "while" and (loop := _as_for(statement)):
                statement, counter = loop, loop.args[0]
                start = statements[-1] if statements else block()
                if start.op == "assign" and len(start.args) == 2 and same(start.args[0], counter):
                    inside = sum(each.reads(counter.data) for each in original.walk())
                    if uses[counter.data] == inside + 1:
                        loop.args[1], loop.args[-1] = statements.pop().args[1], block()
            statements.append(statement)
        return block(statements)

    return visit(body)


def _as_for(loop: Term) -> Term | None:
    guard, body = loop.args
    if guard.op not in _DIRECTIONS:
        return None
    (counter, bound), (step, past) = guard.args, _DIRECTIONS[guard.op]
    if counter.op != "variable" or counter.type != INT:
        return None
    advance = assign(counter, plus(counter, step))
    place = next((at for at, each in enumerate(body.args) if same(each, advance)), None)
    if place is None:
        return None
    # The step is put off to the end of the trip, which what follows it must not notice.
    later = block(body.args[place + 1 :])
    if counter.data in later.variables() or any(
        e.op in ("break", "continue") for e in later.walk()
    ):
        return None
    rest = block(body.args[:place] + later.args)
    if counter.data in assigned_in(rest) or bound.variables() & assigned_in(body):
        return None
    if any(each.op not in _STEADY for each in bound.walk()):
        return None
    if any(each.op == "continue" and each.data is loop.data for each in rest.walk()):
        return None
    stop = plus(bound, past)
    # A `for` leaves its variable one step short, or untouched if it never ran.
    after = assign(counter, Term("max" if step > 0 else "min", INT, [counter, stop]))
    return Term(
        "for", args=[counter, counter, stop, number(step), rest, block([after])], data=loop.data
    )
