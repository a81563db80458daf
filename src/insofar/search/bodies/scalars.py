"""Values for one unknown that the clauses about it suggest: by equation, choice or search."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from insofar.search.bodies.arithmetic import ZERO, Domain, bounds, domain, isolate, plus
from insofar.search.bodies.terms import (
    ABSENT,
    FALSE,
    SLOT,
    TRUE,
    Term,
    all_of,
    any_of,
    binary,
    conditional,
    conjuncts,
    implication,
    name,
    negation,
    number,
    rewrite,
    sides,
    size,
    substitute,
)

INTEGERS = ("int", "nat")
_MOST_CHOICES = 12


def equations(unknown: str, kind: str, facts: Sequence[Term]) -> Iterator[Term]:
    """What the unknown must equal: first as stated, then by rearranging."""
    goal = name(unknown)
    for fact in facts:
        if kind == "bool" and fact in (goal, negation(goal)):
            yield TRUE if fact == goal else FALSE
        for left, symbol, right in sides(fact):
            if symbol == "==" and unknown not in right.free and left in (goal, negation(goal)):
                yield right if left == goal else negation(right)
    for fact in facts:
        if fact.is_binary("==") and kind in (*INTEGERS, "real"):
            if alone := isolate(fact.args[0], fact.args[1], unknown):
                factor, rest, _ = alone
                yield rest if factor == 1 else binary("/", rest, number(factor))
            for left, _, right in sides(fact):
                if left.is_binary("*") and goal in left.args and unknown not in right.free:
                    other = left.args[left.args[0] == goal]
                    if unknown not in other.free:
                        yield binary("/", right, other)


def named_values(unknown: str, formula: Term) -> list[Term]:
    """What the unknown is compared with for equality, anywhere outside a binder of the value."""
    found: dict[Term, None] = {}
    for part in formula.walk():
        for left, symbol, right in sides(part):
            if left == name(unknown) and symbol in ("==", "!="):
                found[right] = None
        if part.is_binary("in") and part.args[0] == name(unknown):
            options = part.args[1]
            if options.kind == "display" or options.value.startswith(f"{{{SLOT}"):
                found |= dict.fromkeys(options.args)
    inner = {variable for part in formula.walk() for variable in part.bound} - formula.free
    return [each for each in found if not each.free & {unknown, *inner}]


def choices(unknown: str, kind: str, facts: Sequence[Term]) -> Iterator[Term]:
    """The first of a few values for which the clauses hold."""
    formula = all_of(facts)
    values = [TRUE, FALSE] if kind == "bool" else named_values(unknown, formula)
    if kind in INTEGERS:
        options = [part for fact in facts if fact.kind == "or" for part in fact.args]
        values = list(dict.fromkeys([*values, *equations(unknown, kind, options)]))
    if not 1 < len(values) <= _MOST_CHOICES:
        return
    for order in (values, values[::-1]):
        chosen = order[-1]
        for value in reversed(order[:-1]):
            chosen = conditional(substitute(formula, {unknown: value}), value, chosen)
        yield chosen


def searches(
    unknown: str, kind: str, facts: Sequence[Term], scope: Mapping[str, str]
) -> Iterator[Term]:
    """The first, last, least or greatest of a range, or else the value that stands for none."""
    formula = all_of(facts)
    values = named_values(unknown, formula)
    defaults = [each for each in values if each.kind in ("literal", "size", "member")]
    if kind == "int" and not defaults and _compares_with_zero(unknown, formula):
        defaults = [number(-1)]
    found = when_found([unknown], formula, defaults)
    rivals = [each for each in found if _is_extremal(unknown, each)]
    local = [each for each in found if each not in rivals]
    for space in _domains(unknown, kind, local, scope):
        orders = [
            (direction, substitute(key, {unknown: space.item}))
            for rival in rivals
            for direction, key in _orders(unknown, rival)
        ]
        for direction, key in dict.fromkeys([*orders, ("first", ABSENT), ("last", ABSENT)]):
            if key == name(space.variable):
                continue
            for default in defaults[:2] or [ABSENT]:
                args = (space.low, space.high, space.rest, space.item, default, key)
                yield Term(direction, "", args, (space.variable,))
    if kind in INTEGERS and not rivals:
        yield from _climbs(unknown, local, scope)


def _compares_with_zero(unknown: str, formula: Term) -> bool:
    """Whether a case, and not just a bound, depends on the unknown's sign."""
    cases = (each.args[0] for each in formula.walk() if each.is_binary("==>") or each.kind == "if")
    return any(_sign(unknown, each) is not None for each in cases)


def _sign(unknown: str, fact: Term) -> Term | None:
    """The truth of a comparison with zero, for an unknown that is not negative."""
    for left, symbol, right in sides(fact):
        if left == name(unknown) and (symbol, right.integer) in ((">=", 0), (">", -1), ("<", 0)):
            return FALSE if symbol == "<" else TRUE
    return None


def when_found(unknowns: Sequence[str], formula: Term, defaults: Sequence[Term]) -> list[Term]:
    """What holds of the unknowns when they are none of the defaults."""
    goals = [name(each) for each in unknowns]

    def decide(part: Term) -> Term | None:
        for left, symbol, right in sides(part):
            if left in goals and right in defaults and symbol in ("==", "!="):
                return FALSE if symbol == "==" else TRUE
        return None

    def spread(fact: Term) -> Iterator[Term]:
        if fact.free.isdisjoint(unknowns):
            return
        if fact.kind == "and":
            for part in fact.args:
                yield from spread(part)
        elif fact.is_binary("==>"):
            premises = conjuncts(fact.args[0])
            if any(_sign(unknowns[0], each) == FALSE for each in premises):
                return
            yield from spread(fact.args[0])
            yield from spread(fact.args[1])
        elif fact.kind == "if":
            guard, then, otherwise = fact.args
            sign = _sign(unknowns[0], guard)
            yield from spread(guard if sign == TRUE else negation(guard) if sign else TRUE)
            yield from spread(TRUE if sign == FALSE else then)
            yield from spread(TRUE if sign == TRUE else otherwise)
        elif fact.kind == "or" and sum(unknowns[0] in each.free for each in fact.args) == 1:
            for part in fact.args:
                yield from spread(part)
        else:
            yield fact

    facts = list(dict.fromkeys(spread(rewrite(formula, decide))))
    # A bound that only makes room for a default, as in `-1 <= r`, leaves the default out.
    for position, fact in enumerate(facts):
        for left, symbol, right in sides(fact):
            if left in goals and right in defaults and symbol in ("<=", ">="):
                facts[position] = binary(symbol[0], left, right)
    return facts


def _is_extremal(unknown: str, fact: Term) -> bool:
    """Whether it compares the unknown with all its rivals, as against testing it alone."""
    if fact.kind != "forall":
        return False
    premises, claim = implication(fact.args[0])
    ordered = ("<", "<=", ">", ">=")
    about = (each for each in (*premises, *conjuncts(claim)) if unknown in each.free)
    return any(each.is_binary(*ordered) and each.free & set(fact.bound) for each in about)


def _domains(
    unknown: str, kind: str, facts: Sequence[Term], scope: Mapping[str, str]
) -> Iterator[Domain]:
    for fact in facts:
        if fact.kind == "exists" and len(fact.bound) == 1:
            variable, inner = fact.bound[0], conjuncts(fact.args[0])
            for value in list(equations(unknown, kind, inner))[:1]:
                known = substitute(all_of(inner), {unknown: value})
                if space := domain(variable, fact.types[0], conjuncts(known)):
                    yield replace(space, item=substitute(value, {variable: space.item}))
                    return
    if space := domain(unknown, kind, facts):
        yield space
    elif kind in INTEGERS:
        low, high, rest = bounds(unknown, facts)
        indexed = (part for fact in facts for part in fact.walk() if part.kind == "index")
        guesses = [
            _length(each.args[0], scope) for each in indexed if each.args[1].value == unknown
        ]
        guesses = guesses or [plus(name(each), 1) for each in scope if scope[each] in INTEGERS]
        for limit in [high] if high else guesses[:2]:
            yield Domain(unknown, low or ZERO, limit, name(unknown), all_of(rest))


def _length(target: Term, scope: Mapping[str, str]) -> Term:
    is_array = scope.get(target.value, "").startswith("array")
    return Term("member", "Length", (target,)) if is_array else size(target)


def _orders(unknown: str, rival: Term) -> Iterator[tuple[str, Term]]:
    for claim in conjuncts(implication(rival.args[0])[1]):
        for left, symbol, right in sides(claim):
            mine = unknown in left.free and not left.free & set(rival.bound) - {unknown}
            if mine and unknown not in right.free and symbol[0] in "<>":
                yield ("least" if symbol[0] == "<" else "greatest"), left


def _climbs(unknown: str, facts: Sequence[Term], scope: Mapping[str, str]) -> Iterator[Term]:
    """Counts up until one clause holds, keeping the others true: roots, quotients, logarithms."""
    low, _, rest = bounds(unknown, facts)
    if len(rest) != 2 or not all(each.is_binary("<", "<=", ">", ">=") for each in rest):
        return
    for stop, kept in (rest, rest[::-1]):
        for limit in (each for each in scope if each in stop.free and scope[each] in INTEGERS):
            unless = any_of((binary("==", name(unknown), low or ZERO), kept))
            for invariant in (kept, unless):
                yield Term("climb", "", (low or ZERO, name(limit), stop, invariant), (unknown,))
