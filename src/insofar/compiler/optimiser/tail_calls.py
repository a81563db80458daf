"""A routine that ends by calling itself becomes a loop, also if it then only adds to the result."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from insofar.compiler.terms import (
    TRUE,
    Label,
    Routine,
    Term,
    Variable,
    assign,
    block,
    joined,
    operands,
    packed,
    read,
    same,
)

# The operators that associate, by the kind of value.
_ASSOCIATIVE = {"int": "+*", "real": "+*", "seq": "+", "set": "+", "multiset": "+"}


def without_tail_calls(routine: Routine, body: Term) -> Term:
    body = body if routine.pure else _with_calls_returned(routine, body.args)
    operators = _ASSOCIATIVE.get(routine.result_type.kind, "") if routine.pure else ""
    loops = [_Loop(routine, operator) for operator in ("", *operators)]
    counts = [sum(bool(loop.split(each.args[0])) for each in _returns(body)) for loop in loops]
    return loops[counts.index(max(counts))].around(body) if any(counts) else body


def _returns(body: Term) -> Iterator[Term]:
    for statement in body.args:
        if statement.op == "return":
            yield statement
        elif statement.op == "when":
            yield from (each for branch in statement.args[1:] for each in _returns(branch))


def _with_calls_returned(routine: Routine, statements: list[Term]) -> Term:
    """`r := M(x); return r;` becomes `return M(x);`, also from the end of a branch."""
    if len(statements) < 2 or statements[-1].op != "return":
        return block(_in_branches(routine, each, []) for each in statements)
    *earlier, last, leave = statements
    earlier = [_in_branches(routine, each, []) for each in earlier]
    if last.op == "when":
        return block([*earlier, _in_branches(routine, last, [leave])])
    if last.op in ("assign", "unpack"):
        *targets, value = last.args
        is_own = value.op == "call" and value.data == routine.instance
        if (
            is_own
            and all(t.op == "variable" for t in targets)
            and same(packed(targets), leave.args[0])
        ):
            return block([*earlier, Term("return", args=[value])])
    return block([*earlier, last, leave])


def _in_branches(routine: Routine, statement: Term, then: list[Term]) -> Term:
    if statement.op != "when":
        return statement
    guard, *branches = statement.args
    ended = (
        each.args if each.args and each.args[-1].op == "return" else each.args + then
        for each in branches
    )
    return replace(statement, args=[guard, *(_with_calls_returned(routine, s) for s in ended)])


class _Loop:
    """The result is `front`, then what is still to be worked out, then `back`."""

    def __init__(self, routine: Routine, operator: str) -> None:
        self._routine, self._operator, self._label = routine, operator, Label()
        type_ = routine.result_type
        self._front = Variable("so_far", type_)
        self._back = Variable("ending", type_) if type_.kind == "seq" else self._front
        self._used: dict[Variable, None] = {}

    def split(self, value: Term) -> tuple[list[Term], Term, list[Term]] | None:
        parts = operands(value, self._operator)
        for place in reversed(range(len(parts))):
            if self._is_own(parts[place]):
                return parts[:place], parts[place], parts[place + 1 :]
        return None

    def around(self, body: Term) -> Term:
        for statement in _returns(body):
            before, _, after = self.split(statement.args[0]) or ([], None, [])
            self._used |= dict.fromkeys([self._front] * bool(before) + [self._back] * bool(after))
        starts = [assign(read(each), self._neutral()) for each in self._used]
        return block([*starts, Term("while", args=[TRUE, self._block(body)], data=self._label)])

    def _is_own(self, term: Term) -> bool:
        return term.op == "call" and term.data == self._routine.instance

    def _neutral(self) -> Term:
        type_, one = self._routine.result_type, int(self._operator == "*")
        if type_.kind in ("int", "real"):
            return Term("literal", type_, data=one if type_.kind == "int" else Fraction(one))
        return Term(type_.kind, type_)

    def _block(self, body: Term) -> Term:
        statements = []
        for each in body.args:
            if each.op == "return":
                statements += self._ending(each.args[0])
            elif each.op == "when":
                statements.append(
                    replace(each, args=[each.args[0], *map(self._block, each.args[1:])])
                )
            else:
                statements.append(each)
        return block(statements)

    def _ending(self, value: Term) -> list[Term]:
        front, back = read(self._front), read(self._back)
        if (found := self.split(value)) is None:
            parts = [front] * (self._front in self._used) + [value]
            parts += [back] * (self._back in self._used and self._back is not self._front)
            return [Term("return", args=[joined(self._operator, parts)])]
        before, call, after = found
        if self._back is self._front:
            before, after = before + after, []
        steps = [assign(front, joined(self._operator, [front, *before]))] if before else []
        if after:
            steps.append(
                assign(back, joined(self._operator, [joined(self._operator, after), back]))
            )
        pairs = zip(self._routine.parameters, call.args, strict=True)
        changed = [(read(name), given) for name, given in pairs if not given.reads(name)]
        if changed:
            steps.append(Term("assign", args=[each[side] for side in (0, 1) for each in changed]))
        return [*steps, Term("continue", data=self._label)]
