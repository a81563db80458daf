"""Expressions as values: they compare by structure, and simplify as they are built.

  name, literal (as written)     and, or: operand*      not, negate, size: operand
  binary (operator): left, right if: guard, then, else  call (name): argument*
  index: target, index           slice: target, low, high (`ABSENT` where there is none)
  display: item*                 member (name): target  set: range, item
  forall, exists: body, trigger*
  other (its text, with `SLOT` for each operand): operand*

These need statements. Each binds one variable, which runs from `low` up to but not `high`:
  first, last, least, greatest: low, high, condition, item, default, key
  filter (distinct, or none), collect: low, high, condition, item       map: length, item
  climb: start, limit, stop, invariant
and two more: sort (the items' type): source, order; such-that: condition, default*.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

SLOT = "\0"
LARGEST_TERM = 4000
OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
MIRROR = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_PROCEDURES = {"first", "last", "least", "greatest", "filter", "collect", "map", "climb"}
_PROCEDURES |= {"sort", "such-that"}
_NEGATED = {"==": "!=", "!=": "==", "in": "!in", "!in": "in"}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class TooLargeError(Exception):
    """Unfolding definitions made a term of more than `LARGEST_TERM` nodes."""


@dataclass(frozen=True)
class Term:
    """`bound` names the variables that it binds, and `types` their types where written."""

    kind: str
    value: str = ""
    args: tuple[Term, ...] = ()
    bound: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    weight: int = field(init=False, compare=False, repr=False)
    free: frozenset[str] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        weight = 1 + sum(each.weight for each in self.args)
        if weight > LARGEST_TERM:
            raise TooLargeError
        own = frozenset([self.value] if self.kind == "name" else [])
        free = own.union(*(each.free for each in self.args)).difference(self.bound)
        object.__setattr__(self, "weight", weight)
        object.__setattr__(self, "free", free)

    def walk(self) -> Iterator[Term]:
        yield self
        for each in self.args:
            yield from each.walk()

    def is_binary(self, *operators: str) -> bool:
        return self.kind == "binary" and self.value in operators

    @property
    def integer(self) -> int | None:
        digits = self.value.removeprefix("-")
        plain = self.kind == "literal" and digits.isdecimal() and len(digits) < 100
        return int(self.value) if plain else None


TRUE, FALSE, ABSENT = Term("literal", "true"), Term("literal", "false"), Term("literal")


def name(text: str) -> Term:
    return Term("name", text)


def number(value: int) -> Term:
    return Term("literal", str(value))


def size(operand: Term) -> Term:
    if operand.kind == "display":
        return number(len(operand.args))
    return Term("size", args=(operand,))


def index(target: Term, place: Term) -> Term:
    return Term("index", args=(target, place))


def conjuncts(term: Term) -> tuple[Term, ...]:
    return term.args if term.kind == "and" else () if term == TRUE else (term,)


def all_of(terms: Iterable[Term]) -> Term:
    return _junction("and", terms, TRUE, FALSE)


def any_of(terms: Iterable[Term]) -> Term:
    return _junction("or", terms, FALSE, TRUE)


def _junction(kind: str, terms: Iterable[Term], neutral: Term, decisive: Term) -> Term:
    flat = (part for each in terms for part in (each.args if each.kind == kind else (each,)))
    parts = tuple(dict.fromkeys(part for part in flat if part != neutral))
    if decisive in parts:
        return decisive
    return Term(kind, args=parts) if len(parts) > 1 else parts[0] if parts else neutral


def negation(term: Term) -> Term:
    if term in (TRUE, FALSE):
        return FALSE if term == TRUE else TRUE
    if term.kind == "not":
        return term.args[0]
    if term.is_binary(*_NEGATED):
        return replace(term, value=_NEGATED[term.value])
    # Sets and sequences are only partly ordered, so `!(a < b)` is `a >= b` for numbers alone.
    if term.is_binary(*_ORDERS) and any(map(_is_number, term.args)):
        return replace(term, value=OPPOSITE[term.value])
    return Term("not", args=(term,))


def _is_number(term: Term) -> bool:
    return term.integer is not None or term.kind == "size" or term.is_binary("%", "/")


def binary(symbol: str, left: Term, right: Term) -> Term:
    if symbol in ("&&", "||"):
        return (all_of if symbol == "&&" else any_of)((left, right))
    if symbol == "<==":
        return binary("==>", right, left)
    if symbol == "==>" and {left, right} & {TRUE, FALSE}:
        return any_of((negation(left), right))
    if symbol in ("==", "<==>", "!=") and (same := _sameness(left, right)) is not None:
        return negation(same) if symbol == "!=" else same
    if symbol in _ORDERS and left.integer is not None and right.integer is not None:
        return TRUE if _ORDERS[symbol](left.integer, right.integer) else FALSE
    if symbol in _ORDERS and left == right:
        return TRUE if "=" in symbol else FALSE
    if symbol == "in" and right.kind == "display" and left in right.args:
        return TRUE
    if symbol == "-" and left.is_binary("+") and left.args[1] == right and right.integer:
        return left.args[0]
    return Term("binary", symbol, (left, right))


def _sameness(left: Term, right: Term) -> Term | None:
    if left == right:
        return TRUE
    for one, other in ((left, right), (right, left)):
        if one in (TRUE, FALSE):
            return other if one == TRUE else negation(other)
    return FALSE if left.kind == right.kind == "literal" else None


def conditional(guard: Term, then: Term, otherwise: Term) -> Term:
    if guard == TRUE or then == otherwise:
        return then
    if guard == FALSE:
        return otherwise
    if (then, otherwise) in ((TRUE, FALSE), (FALSE, TRUE)):
        return guard if then == TRUE else negation(guard)
    return Term("if", args=(guard, then, otherwise))


def for_all(variable: str, where: Term, claim: Term, triggers: Iterable[Term] = ()) -> Term:
    body = binary("==>", where, claim)
    return TRUE if body == TRUE else Term("forall", "", (body, *triggers), (variable,), ("int",))


def rebuild(term: Term, operands: Iterable[Term]) -> Term:
    args = tuple(operands)
    match term.kind:
        case "and":
            return all_of(args)
        case "or":
            return any_of(args)
        case "not":
            return negation(*args)
        case "binary":
            return binary(term.value, *args)
        case "if":
            return conditional(*args)
        case "size":
            return size(*args)
        case "forall" | "exists" if args[0] == (TRUE if term.kind == "forall" else FALSE):
            return args[0]
    return replace(term, args=args)


def rewrite(term: Term, rule: Callable[[Term], Term | None]) -> Term:
    """Applies the rule to the outermost terms that it has an answer for."""
    if (answer := rule(term)) is not None:
        return answer
    return rebuild(term, (rewrite(each, rule) for each in term.args)) if term.args else term


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    values = {key: value for key, value in values.items() if key in term.free}
    if not values:
        return term
    if term.kind == "name":
        return values[term.value]
    incoming = frozenset[str]().union(*(value.free for value in values.values()))
    bound = []
    for variable in term.bound:
        renamed = variable
        while renamed in incoming or (renamed != variable and renamed in {*term.free, *term.bound}):
            renamed += "'"
        if renamed != variable:
            values[variable] = name(renamed)
        bound.append(renamed)
    operands = [substitute(each, values) for each in term.args]
    return rebuild(replace(term, bound=tuple(bound)), operands)


def implication(term: Term) -> tuple[list[Term], Term]:
    """The premises and the conclusion of `a && b ==> c ==> d`."""
    premises: list[Term] = []
    while term.is_binary("==>"):
        premises += conjuncts(term.args[0])
        term = term.args[1]
    return premises, term


def sides(term: Term) -> Iterator[tuple[Term, str, Term]]:
    """A comparison read from the left, then from the right."""
    if term.is_binary(*MIRROR, "<==>"):
        symbol = "==" if term.value == "<==>" else term.value
        yield term.args[0], symbol, term.args[1]
        yield term.args[1], MIRROR[symbol], term.args[0]


def is_expression(term: Term) -> bool:
    return not any(part.kind in _PROCEDURES for part in term.walk())


def outside_binders(term: Term) -> Iterator[Term]:
    """The parts that use no variable which is bound inside the term."""
    yield term
    for each in term.args:
        yield from (part for part in outside_binders(each) if part.free.isdisjoint(term.bound))
