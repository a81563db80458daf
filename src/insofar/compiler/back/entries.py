"""The module's public functions: each checks its arguments, then calls the compiled code."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from insofar.compiler.back.expressions import Expressions
from insofar.compiler.back.library import Library
from insofar.compiler.back.module import tidy
from insofar.compiler.errors import UnsupportedError
from insofar.compiler.front.calls import result_type
from insofar.compiler.front.program import type_parameters
from insofar.compiler.front.routines import Translator
from insofar.compiler.optimiser.simplifying import simplified
from insofar.compiler.terms import Instance, negated
from insofar.compiler.types import BOOL, NOTHING, Declaration, Type, settled
from insofar.core.syntax import Node

_CLAUSES = ("requires", "modifies", "ensures")


@dataclass(frozen=True)
class Entry:
    """`unchecked` are the preconditions that cannot be run."""

    name: str
    source: str
    unchecked: list[str]


# Gives the code of a call, from the routine, its type and the code of its arguments.
Invoke = Callable[[Instance, Type, list[str]], str]


def entry(library: Library, declaration: Declaration, invoke: Invoke) -> Entry:
    node, values = declaration.node, library.values
    generic = tuple(Type("parameter", name=each) for each in type_parameters(declaration))
    instance = Instance(declaration, generic)
    translator = Translator(library.program, instance, specification=True)
    scope = translator.signature()
    parameters = [each for each in scope.values() if not each.ghost]
    result = settled(result_type(library.program, declaration, translator.bindings))
    writer = Expressions(library, instance)
    names = [writer.declare(each) for each in parameters]
    lines, heads, after = [], [], []
    for name, parameter in zip(names, parameters, strict=True):
        declared = parameter.declared or parameter.type
        heads.append(f"{name}: {values.hint(declared, accepted=True)}")
        if (convert := values.converter(declared, checked=True)) != "_any":
            lines.append(f"{name} = _argument({name!r}, {name}, {convert})")
        if declared.kind == "array" and values.holds_containers(declared):
            after.append(values.copied(name, declared))
    unchecked = []
    for condition in (each for clause in node.clauses("requires") for each in _conjuncts(clause)):
        with contextlib.suppress(UnsupportedError):
            checker = Translator(library.program, instance, specification=True)
            term = simplified(checker.closed(condition, scope, BOOL), library.translated)
            broken = tidy(writer.code(negated(term)))
            library.module.require(broken)
            lines += [
                f"if {broken}:",
                f"    raise PreconditionError({'requires ' + condition.text!r})",
            ]
            continue
        unchecked.append(condition.text)
    arrow = Type("arrow", (*(settled(each.type) for each in parameters), result))
    call = invoke(instance, arrow, names)
    is_void = node.kind == "method" and result == NOTHING
    call = call if is_void else values.copied(call, result)
    if after and not is_void:
        lines += [f"_result = {call}", *after, "return _result"]
    else:
        lines += [call, *after] if is_void else [f"return {call}"]
    if "_DAFNY" in call or library.module.recurses("\n".join(lines).replace("return ", "")):
        lines = ["with _deep_recursion():", *(f"    {line}" for line in lines)]
    name = library.module.public(declaration.name)
    head = f"def {name}({', '.join(heads)}) -> {'None' if is_void else values.hint(result)}:"
    body = [repr(_docstring(node, unchecked)), *lines]
    return Entry(name, tidy("\n".join([head, *(f"    {line}" for line in body)])), unchecked)


def _conjuncts(node: Node) -> Iterator[Node]:
    if node.kind == "paren":
        yield from _conjuncts(node["operand"])
    elif (node.kind, node.value) == ("binary", "&&"):
        yield from (each for side in node.children for each in _conjuncts(side))
    else:
        yield node


def _docstring(node: Node, unchecked: list[str]) -> str:
    said = [each.text for each in node.all("clause") if each.kind in _CLAUSES]
    said += [f"Not checked at run time: {each}" for each in unchecked]
    return (
        "".join(f"\n    {each}" for each in said) + "\n    " if said else f"Dafny's {node.value}."
    )
