"""The patterns of `match`, and the class tests that they share with `isinstance`."""

from __future__ import annotations

import ast

from insofar.domains.python.witness.evaluator.allowed import OldNode
from insofar.domains.python.witness.evaluator.expressions import Expressions
from insofar.domains.python.witness.evaluator.machine import Machine
from insofar.domains.python.witness.evaluator.values import Event, GiveUp, Scope, Simulated, Value


def is_instance(machine: Machine, value: Value, kind: Value) -> bool:
    machine.budget.spend()
    if isinstance(kind, tuple):
        return any(is_instance(machine, value, each) for each in kind)
    if isinstance(value, Simulated):
        return value.is_instance(kind)
    if isinstance(kind, OldNode):
        return isinstance(value, ast.Constant) and type(value.value) in kind.kinds
    if kind is not None and not isinstance(kind, type):
        raise GiveUp("a test against a class that is not modelled")
    result = value is None if kind is None else isinstance(value, kind)
    machine.events.append(Event("isinstance", (value, kind), result))
    return result


def matches(machine: Expressions, pattern: ast.pattern, value: Value, scope: Scope) -> bool:
    def capture(name: str | None, captured: Value) -> bool:
        if name:
            machine.holder(name, scope)[name] = captured
        return True

    def all_match(patterns: list[ast.pattern], values: list[Value]) -> bool:
        pairs = zip(patterns, values, strict=True)
        return all(matches(machine, each, item, scope) for each, item in pairs)

    match pattern:
        case ast.MatchValue(expected):
            return bool(machine.compare("eq", value, machine.evaluate(expected, scope)))
        case ast.MatchSingleton(constant):
            return bool(machine.compare("is_", value, constant))
        case ast.MatchAs(inner, name):
            return (not inner or matches(machine, inner, value, scope)) and capture(name, value)
        case ast.MatchStar(name):
            return capture(name, value)
        case ast.MatchOr(options):
            return any(matches(machine, option, value, scope) for option in options)
        case ast.MatchSequence(parts) if is_instance(machine, value, (list, tuple)):
            items = list(value)
            stars = [at for at, part in enumerate(parts) if isinstance(part, ast.MatchStar)]
            if stars and len(items) >= len(parts) - 1:
                end = len(items) - (len(parts) - stars[0] - 1)
                items[stars[0] : end] = [items[stars[0] : end]]
            if len(items) != len(parts):
                machine.events.append(Event("unpack", (value, len(parts))))
            return len(items) == len(parts) and all_match(parts, items)
        case ast.MatchMapping(nodes, parts, rest) if is_instance(machine, value, dict):
            keys = machine.spread(nodes, scope)
            return (
                all(machine.compare("contains", key, value) for key in keys)
                and all_match(parts, [value[key] for key in keys])
                and capture(rest, {key: item for key, item in value.items() if key not in keys})
            )
        case ast.MatchClass(node, parts, names, named_parts):
            kind = machine.evaluate(node, scope)
            if not is_instance(machine, value, kind):
                return False
            order = getattr(kind, "__match_args__", None)
            fields = [machine.attribute(value, name) for name in (order or ())[: len(parts)]]
            fields = fields if order else [value][: len(parts)]
            fields += [machine.attribute(value, name) for name in names]
            return all_match([*parts, *named_parts], fields)
    return False
