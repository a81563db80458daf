"""Comprehensions and generator expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable

from . import expressions, functions, guards, heap, loops, mappings, narrowing, sequences, targets
from .machine import Machine
from .scopes import Comprehension
from .values import LIST, SET, Frame, Function, Named, Obj, Value

# These use up a generator before they return, and do nothing else meanwhile.
_CONSUMING_FUNCTIONS = frozenset(
    Named(f"builtins.{name}")
    for name in ("list", "tuple", "set", "frozenset", "dict", "sorted", "sum", "min", "max")
)
_CONSUMING_METHODS = frozenset({"join", "writelines", "writerows"})
_QUANTIFIERS = {Named("builtins.all"): True, Named("builtins.any"): False}


def is_consumed_by(callee: Value) -> bool:
    return callee.only in _CONSUMING_FUNCTIONS


def is_consumed_by_method(receiver: Value, name: str) -> bool:
    own = any(isinstance(atom, Obj) and atom.cls for atom in receiver.shape)
    return name in _CONSUMING_METHODS and not own and not receiver.is_any("unknown")


def collect(m: Machine, node: Comprehension) -> Value:
    if isinstance(node, ast.DictComp):
        made = mappings.new(m)

        def put(m: Machine) -> None:
            key, value = (expressions.evaluate(m, part) for part in (node.key, node.value))
            mappings.put(m, heap.only_object(made), key, value)

        _run_inline(m, node, put)
        return made
    gathered = sequences.new(m, LIST, sequences.empty(m))

    def append(m: Machine) -> None:
        element = expressions.evaluate(m, node.elt)
        if element.shape:
            sequences.extend(m, heap.only_object(gathered), sequences.listing(m, [element]))

    _run_inline(m, node, append)
    contents = sequences.contents(m, gathered)
    if isinstance(node, ast.SetComp):
        return sequences.new(m, SET, sequences.some_of(m, contents))
    return sequences.new(m, LIST, contents)


def generator(m: Machine, node: ast.GeneratorExp) -> Value:
    """One that may run at any later time, when its variables have other values."""
    source = expressions.evaluate(m, node.generators[0].iter)
    function = functions.define(m, node).only
    assert isinstance(function, Function)
    if not source.shape:
        return m.nothing
    return functions.detach(m, function, {functions.GENERATOR_SOURCE: source})


def quantify(m: Machine, callee: Value, call: ast.Call) -> Value | None:
    """`all(...)` or `any(...)` of a comprehension, as a loop that ends at the first exception."""
    if callee.only not in _QUANTIFIERS or len(call.args) != 1 or call.keywords:
        return None
    node = call.args[0]
    inner = (each for each in ast.walk(node) if isinstance(each, ast.Call | ast.NamedExpr))
    # A list is built whole, which is the same only if building it changes nothing.
    pure_list = isinstance(node, ast.ListComp) and all(
        loops.is_query(each) or each is node.generators[0].iter for each in inner
    )
    if not isinstance(node, ast.GeneratorExp | ast.ListComp):
        return None
    if isinstance(node, ast.ListComp) and not pure_list:
        return None
    usual = _QUANTIFIERS[callee.only]  # type: ignore[index]

    def judge(m: Machine) -> None:
        holds = guards.truth(m, expressions.test(m, node.elt))
        arms = (lambda: None, lambda: m.flow.jump(decided, m.constant(not usual)))
        m.flow.branch(holds, *(arms if usual else arms[::-1]))

    with m.flow.join() as decided, m.at(node):
        _run_inline(m, node, judge)
        m.flow.arrive(decided, m.constant(usual))
    return decided.result or m.nothing


def run_clauses(
    m: Machine, node: Comprehension, source: Value, finish: Callable[[Machine], None]
) -> None:
    def clause(position: int, iterable: Value) -> None:
        current = node.generators[position]

        def filtered(tests: list[ast.expr]) -> None:
            if tests:
                narrowing.branch(m, tests[0], lambda: filtered(tests[1:]), lambda: None)
            elif position + 1 < len(node.generators):
                clause(position + 1, expressions.evaluate(m, node.generators[position + 1].iter))
            else:
                finish(m)

        def each(element: Value) -> None:
            targets.assign(m, current.target, element)
            filtered(current.ifs)

        loops.for_each(m, iterable, node, each)

    clause(0, source)


def _run_inline(m: Machine, node: Comprehension, finish: Callable[[Machine], None]) -> None:
    source = expressions.evaluate(m, node.generators[0].iter)
    scope, home = functions.scope_of(m, node), m.frame
    frame = m.knowledge.intern(
        m.site("comprehension"), lambda: Frame(scope, home.module, home, None, home.generation)
    )
    with m.inside(frame):
        run_clauses(m, node, source, finish)
