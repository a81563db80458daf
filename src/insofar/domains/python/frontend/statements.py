"""Statements."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from . import (
    calls,
    expressions,
    failures,
    functions,
    hierarchy,
    imports,
    loops,
    names,
    narrowing,
    patterns,
    targets,
)
from .flow import Join
from .machine import Machine
from .scopes import parameters
from .values import Arguments, Function, Named, Value


def run_all(m: Machine, body: Iterable[ast.stmt]) -> None:
    for statement in body:
        if m.flow.alive:
            m.output.reached.add(statement)
            with m.at(statement):
                _run(m, statement)


def _run(m: Machine, node: ast.stmt) -> None:
    match node:
        case ast.Expr(value):
            expressions.evaluate(m, value)
        case ast.Assign(assigned, value):
            result = expressions.evaluate(m, value)
            for target in assigned:
                targets.assign(m, target, result)
        case ast.AnnAssign(target, annotation, value):
            if value:
                targets.assign(m, target, expressions.evaluate(m, value))
            _annotations(m, [annotation] if value else [*_operands(target), annotation])
        case ast.AugAssign():
            targets.augment(m, node)
        case ast.Delete(deleted):
            for target in deleted:
                targets.delete(m, target)
        case ast.If(test, body, orelse):
            narrowing.branch(m, test, lambda: run_all(m, body), lambda: run_all(m, orelse))
        case ast.While():
            _while(m, node)
        case ast.For() | ast.AsyncFor():
            _for(m, node)
        case ast.Break() | ast.Continue():
            join = m.jumps.breaks if isinstance(node, ast.Break) else m.jumps.continues
            assert join is not None
            m.flow.jump(join)
        case ast.Return(value):
            result = expressions.evaluate(m, value) if value else m.constant(None)
            with m.at(value or node):
                functions.leave(m, result)
        case ast.Raise():
            failures.run_raise(m, node)
        case ast.Try() | ast.TryStar():
            failures.run_try(m, node)
        case ast.With(items, body) | ast.AsyncWith(items, body):
            failures.run_with(m, items, body, isinstance(node, ast.AsyncWith))
        case ast.Assert(test, message):
            # `python -O` skips it, so it guards nothing.
            m.flow.maybe(lambda: expressions.evaluate(m, test))
            m.flow.maybe(lambda: expressions.evaluate(m, message) if message else None)
        case ast.Match():
            patterns.run_match(m, node)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            _annotations(m, [node.returns, *(each.annotation for each in parameters(node.args))])
            _define(m, node, lambda: functions.define(m, node))
        case ast.ClassDef():
            _define(m, node, lambda: hierarchy.define(m, node))
        case ast.Import():
            imports.run_import(m, node)
        case ast.ImportFrom():
            imports.run_import_from(m, node)
        case ast.Pass() | ast.Global() | ast.Nonlocal():
            pass
        case _ if type(node).__name__ == "TypeAlias" and not _may_do_something(node):
            targets.assign(m, _operands(node)[0], m.exactly(Named("typing.Any")))
        case _:
            m.refuse(f"this kind of statement ({type(node).__name__}) is not modelled")


def _annotations(m: Machine, nodes: Iterable[ast.expr | None]) -> None:
    """An annotation matters only if evaluating it does something."""
    for node in filter(None, nodes):
        if _may_do_something(node):
            m.flow.maybe(partial(expressions.evaluate, m, node))


def _may_do_something(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Call | ast.NamedExpr) for each in ast.walk(node))


def _operands(node: ast.AST) -> list[ast.expr]:
    return [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]


def _define(
    m: Machine,
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef,
    make: Callable[[], Value],
) -> None:
    if any(map(_may_do_something, getattr(node, "type_params", ()))):
        m.refuse("a call in a type parameter is not modelled")
    decorators = [(each, expressions.evaluate(m, each)) for each in node.decorator_list]
    value = make()
    for expression, decorator in reversed(decorators):
        for atom in decorator.shape:
            if isinstance(atom, Function):
                m.knowledge.note("decorator", atom.node)
        with m.at(expression):
            value = calls.call(m, decorator, Arguments([value]))
    names.store(m, node.name, value)


def _trip(m: Machine, body: list[ast.stmt], breaks: Join) -> None:
    outer = m.jumps
    with m.flow.join() as continues:
        m.jumps = replace(outer, breaks=breaks, continues=continues)
        run_all(m, body)
        m.jumps = outer


def _while(m: Machine, node: ast.While) -> None:
    def trip() -> None:
        narrowing.branch(m, node.test, lambda: None, lambda: m.flow.jump(finished))
        _trip(m, node.body, breaks)

    with m.flow.join() as breaks:
        with m.flow.join() as finished:
            m.flow.repeat(m.site("loop"), trip)
        run_all(m, node.orelse)


def _for(m: Machine, node: ast.For | ast.AsyncFor) -> None:
    def each(element: Value) -> None:
        targets.assign(m, node.target, element)
        _trip(m, node.body, breaks)

    iterable = expressions.evaluate(m, node.iter)
    with m.flow.join() as breaks:
        with m.at(node.iter):
            loops.for_each(m, iterable, node, each)
        run_all(m, node.orelse)
