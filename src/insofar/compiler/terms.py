"""The typed tree between the two halves of the emitter. `data` is in brackets, then `args`.

Expressions
  literal [value]   variable [Variable]   default [Type]   absent
  call [Instance]: arguments    constant, reference [Instance]    apply: function, arguments
  construct [variant]: fields   is [variant], field [name], component [index]: target
  tuple, seq, set, multiset: items        map: key, item, key, item, ...
  Dafny's binary operators: left, right   not, negate, size, cast, multiset-of: operand
  Keys, Values, Items, Floor, length [axis]: target     rotate [direction]: target, amount
  index: target, indices        slice: target, low, high        update: target, index, item
  if: guard, then, else         let [variables]: value, body    lambda [variables]: body
  forall, exists, set-of [variables]: guard, body       map-of [variables]: guard, key, body
  choose [variables]: guard     tabulate [variables]: sizes, item       copy: container
Statements
  block: statements             assign: targets, then as many values
  unpack: targets, value        when: guard, then, else         return: value
  while [Label]: guard, body    for [Label]: variable, start, stop, step, body, after
  labelled [Label]: body        break, continue [Label]
  print: values                 expect [message]: guard
  assign-all [variables]: guard, target, value          change [operator]: variable, operands
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from insofar.compiler.types import BOOL, INT, NOTHING, Declaration, Type

REPEATING = ("forall", "exists", "set-of", "map-of", "choose", "tabulate", "lambda", "assign-all")
LOOPS = ("while", "for")
ORDERS = ("<", "<=", ">", ">=")
ORDERED = ("int", "real", "char", "bv")
_PARTIAL = ("call", "apply", "index", "slice", "update", "field", "choose", "cast", "<<", ">>")


@dataclass(eq=False)
class Variable:
    """`declared` is the type that the text gives, with its constraints."""

    name: str
    type: Type
    declared: Type | None = None
    ghost: bool = False


@dataclass(eq=False)
class Label:
    name: str = "loop"


@dataclass(frozen=True)
class Instance:
    """Generic code is emitted once for each list of types, since `seq<char>` is a `str`."""

    declaration: Declaration
    types: tuple[Type, ...] = ()


@dataclass(eq=False)
class Term:
    op: str
    type: Type = NOTHING
    args: list[Term] = field(default_factory=list)
    data: Any = None

    def walk(self) -> Iterator[Term]:
        pending = [self]
        while pending:
            term = pending.pop()
            yield term
            pending += reversed(term.args)

    def variables(self) -> set[Variable]:
        return {term.data for term in self.walk() if term.op == "variable"}

    def reads(self, variable: Variable) -> bool:
        return self.op == "variable" and self.data is variable

    def mapped(self, change: Callable[[Term], Term]) -> Term:
        return replace(self, args=list(map(change, self.args))) if self.args else self


@dataclass
class Routine:
    """A function, method, constant or constraint. `body` is an expression if `pure`."""

    instance: Instance
    parameters: list[Variable]
    results: list[Variable]
    result_type: Type
    body: Term
    pure: bool


TRUE, ABSENT = Term("literal", BOOL, data=True), Term("absent", INT)


def read(variable: Variable) -> Term:
    return Term("variable", variable.type, data=variable)


def number(value: int) -> Term:
    return Term("literal", INT, data=value)


def block(statements: Iterable[Term] = ()) -> Term:
    return Term("block", args=list(statements))


def assign(target: Term, value: Term) -> Term:
    return Term("assign", args=[target, value])


def assigned_pairs(statement: Term) -> list[tuple[Term, Term]]:
    half = len(statement.args) // 2
    return list(zip(statement.args[:half], statement.args[half:], strict=True))


def packed(values: list[Term]) -> Term:
    if len(values) == 1:
        return values[0]
    return Term("tuple", Type("tuple", tuple(value.type for value in values)), values)


def plus(term: Term, amount: int) -> Term:
    if term.op == "literal":
        return number(term.data + amount)
    if term.op in ("+", "-") and term.type == INT and term.args[1].op == "literal":
        return plus(term.args[0], amount + term.args[1].data * (1 if term.op == "+" else -1))
    return Term("+" if amount > 0 else "-", INT, [term, number(abs(amount))]) if amount else term


def operands(term: Term, operator: str) -> list[Term]:
    if term.op != operator:
        return [] if term is TRUE and operator == "&&" else [term]
    return [found for argument in term.args for found in operands(argument, operator)]


def joined(operator: str, terms: list[Term]) -> Term:
    result = terms[0] if terms else TRUE
    for term in terms[1:]:
        result = Term(operator, term.type, [result, term])
    return result


def negated(term: Term) -> Term:
    opposites = {"==": "!=", "!=": "==", "in": "!in", "!in": "in"}
    if term.args and term.args[0].type.kind in ORDERED:
        opposites |= {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
    if term.op in opposites:
        return replace(term, op=opposites[term.op])
    return term.args[0] if term.op == "not" else Term("not", BOOL, [term])


def same(first: Term, second: Term) -> bool:
    return (first.op, first.data, len(first.args)) == (
        second.op,
        second.data,
        len(second.args),
    ) and all(map(same, first.args, second.args))


def substituted(term: Term, variable: Variable, value: Term) -> Term:
    if term.reads(variable):
        return value
    if variable not in term.variables():
        return term
    return term.mapped(lambda argument: substituted(argument, variable, value))


def is_total(term: Term) -> bool:
    """Whether it can be evaluated with no guard before it."""
    return not any(
        part.op in _PARTIAL or (part.op in ("/", "%") and part.args[1].op != "literal")
        for part in term.walk()
    )


def ends_in_jump(body: Term) -> bool:
    if not body.args:
        return False
    last = body.args[-1]
    if last.op == "when":
        return all(map(ends_in_jump, last.args[1:]))
    return last.op in ("return", "break", "continue")


def assigned_in(statement: Term) -> set[Variable]:
    targets = []
    for term in statement.walk():
        if term.op == "assign":
            targets += [target for target, _ in assigned_pairs(term)]
        elif term.op in ("unpack", "for", "change"):
            targets += term.args[: -1 if term.op == "unpack" else 1]
    return {target.data for target in targets if target.op == "variable"}
