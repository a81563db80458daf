"""Branches on a test, and narrows the shapes of the variables that it tests."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from . import expressions, guards, names
from .flow import Arm
from .heap import ITEMS
from .machine import Machine
from .values import LIST, NONE, OUTSIDE, SET, STR, TUPLE, Among, Const, Value, View, union


def branch(
    m: Machine, test: ast.expr, then: Arm, otherwise: Arm, evaluated: Value | None = None
) -> Value | None:
    value = evaluated or expressions.test(m, test)
    if not m.flow.alive:
        return None

    def arm(outcome: bool, run: Arm) -> Arm:
        def narrowed() -> Value | None:
            for name, known in found[outcome]:
                names.refine(m, name, known)
            return run()

        return narrowed

    # Worked out now, as an arm may translate the same test again.
    found = {outcome: list(_narrowed(m, test, outcome)) for outcome in (True, False)}
    return m.flow.branch(guards.truth(m, value), arm(True, then), arm(False, otherwise))


def _texts(m: Machine, container: Value) -> tuple[str, ...]:
    """The elements of a container that surely holds only texts of the program's."""
    if not container.is_all(LIST, TUPLE, SET):
        return ()
    atoms = union(*(m.knowledge.shape((atom, ITEMS)) for atom in container.shape))
    texts = [a.value for a in atoms if isinstance(a, Const) and isinstance(a.value, str)]
    return tuple(texts) if len(texts) == len(atoms) else ()


def by_truth(value: Value, outcome: bool) -> Value:
    shape = [a for a in value.shape if not isinstance(a, Const) or bool(a.value) == outcome]
    return value.narrowed(shape) if shape else value


def _narrowed(m: Machine, test: ast.expr, outcome: bool) -> Iterator[tuple[str, Value]]:
    value = m.latest.get(test)
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            yield from _narrowed(m, operand, not outcome)
        case ast.BoolOp(op, operands) if isinstance(op, ast.And) == outcome:
            for operand in operands:
                yield from _narrowed(m, operand, outcome)
        case ast.Name(name) | ast.NamedExpr(ast.Name(name)) if value:
            yield name, by_truth(value, outcome)
        case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
            tested = m.latest.get(test.left)
            if tested and isinstance(op, ast.IsNot) == outcome and tested.only != NONE:
                yield name, tested.narrowed(a for a in tested.shape if a != NONE)
        case ast.Compare(ast.Name(name), [ast.In() | ast.NotIn() as op], [container]):
            tested, options = m.latest.get(test.left), m.latest.get(container)
            texts = _texts(m, options) if options and isinstance(op, ast.In) == outcome else ()
            if tested and texts and tested.is_all(STR.type_name, *OUTSIDE):
                yield name, tested.narrowed([STR.tagged(Among(texts))])
        case ast.Call(_, [ast.Name(name), _]) if value:
            match value.view:
                case View("isinstance", base, (tuple(instances), tuple(others))):
                    if shape := instances if outcome else others:
                        yield name, base.narrowed(shape)
