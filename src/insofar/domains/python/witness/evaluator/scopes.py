"""What a function's text says about its names, and how a call's arguments bind to parameters."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from insofar.domains.python.witness.evaluator.values import Definition, Keywords, Value


class Layout(NamedTuple):
    local: frozenset[str]
    outer: dict[str, bool]
    is_generator: bool


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    """The parameters that take one value each."""
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]


@lru_cache(maxsize=1024)
def layout(function: Definition) -> Layout:
    bound: set[str] = set()
    outer: dict[str, bool] = {}
    is_generator = False
    body = function.body
    pending: list[ast.AST] = [function.args, *(body if isinstance(body, list) else [body])]
    while pending:
        match node := pending.pop():
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                bound.add(name)
                continue
            case ast.Lambda():
                continue
            case ast.comprehension(_, source, conditions):
                pending += [source, *conditions]
                continue
            case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
                bound.add(name)
            case ast.alias(name, alias):
                bound.add(alias or name.partition(".")[0])
            case (
                ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                bound.add(name)
            case ast.Global(names) | ast.Nonlocal(names):
                outer |= dict.fromkeys(names, isinstance(node, ast.Global))
            case ast.Yield() | ast.YieldFrom():
                is_generator = True
        pending += ast.iter_child_nodes(node)
    return Layout(frozenset(bound - outer.keys()), outer, is_generator)


def bind(
    parameters: ast.arguments,
    defaults: Mapping[str, Value],
    given: Sequence[Value],
    named: Keywords,
) -> dict[str, Value]:
    positional = [each.arg for each in (*parameters.posonlyargs, *parameters.args)]
    bound = dict(zip(positional, given, strict=False))
    if parameters.vararg:
        bound[parameters.vararg.arg] = tuple(given[len(positional) :])
    elif len(given) > len(positional):
        raise TypeError("too many positional arguments")
    others: Keywords = {}
    keywords = [each.arg for each in (*parameters.args, *parameters.kwonlyargs)]
    for name, value in named.items():
        if name in keywords and name not in bound:
            bound[name] = value
        elif parameters.kwarg and name not in keywords:
            others[name] = value
        else:
            raise TypeError(f"unexpected argument {name!r}")
    if parameters.kwarg:
        bound[parameters.kwarg.arg] = others
    for name in (*positional, *keywords):
        if name not in bound:
            if name not in defaults:
                raise TypeError(f"missing argument {name!r}")
            bound[name] = defaults[name]
    return bound
