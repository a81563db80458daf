"""`match` statements."""

from __future__ import annotations

import ast

from . import (
    attributes,
    comparisons,
    expressions,
    guards,
    heap,
    mappings,
    names,
    narrowing,
    records,
    sequences,
    statements,
)
from .flow import Join
from .machine import Machine
from .values import DICT, INSTANCE, LIST, NONE, NUMBERS, SEQUENCES, STR, Value, type_of


def run_match(m: Machine, node: ast.Match) -> None:
    subject = expressions.evaluate(m, node.subject)
    with m.flow.join() as done:
        for case in node.cases:
            with m.flow.join() as failed:
                _match(m, case.pattern, subject, failed)
                if case.guard:
                    narrowing.branch(m, case.guard, lambda: None, lambda: m.flow.jump(failed))
                statements.run_all(m, case.body)
                m.flow.jump(done)


def _match(m: Machine, pattern: ast.pattern, subject: Value, failed: Join) -> None:
    """Goes on if the pattern matches, and jumps to `failed` if it does not."""

    def only_if(test: Value) -> None:
        m.flow.branch(guards.truth(m, test), lambda: None, lambda: m.flow.jump(failed))

    with m.at(pattern):
        match pattern:
            case ast.MatchValue(value):
                only_if(comparisons.compare(m, ast.Eq(), subject, expressions.evaluate(m, value)))
            case ast.MatchSingleton(constant):
                only_if(comparisons.compare(m, ast.Is(), subject, m.constant(constant)))
            case ast.MatchAs(inner, name):
                if inner:
                    _match(m, inner, subject, failed)
                if name:
                    names.store(m, name, subject)
            case ast.MatchOr(alternatives):
                with m.flow.join() as matched:
                    for alternative in alternatives:
                        with m.flow.join() as not_this:
                            _match(m, alternative, subject, not_this)
                            m.flow.jump(matched)
                    m.flow.jump(failed)
            case _:
                m.flow.maybe(lambda: m.flow.jump(failed))
                for inner_pattern, part in _components(m, pattern, subject):
                    _match(m, inner_pattern, part, failed)


def _components(
    m: Machine, pattern: ast.pattern, subject: Value
) -> list[tuple[ast.pattern, Value]]:
    def without(*type_names: str) -> Value:
        refused = (*type_names, *NUMBERS, STR.type_name, NONE.type_name)
        return subject.narrowed(atom for atom in subject.shape if type_of(atom) not in refused)

    match pattern:
        case ast.MatchSequence(items):
            sequence = without(DICT)
            if any(isinstance(item, ast.MatchStar) for item in items):
                return [
                    (
                        item,
                        sequences.any_item(m, sequence)
                        if not isinstance(item, ast.MatchStar)
                        else sequence,
                    )
                    for item in items
                ]
            return list(zip(items, mappings.unpack(m, sequence, len(items)), strict=True))
        case ast.MatchStar(name) if name:
            rest = sequences.some_of(m, sequences.contents(m, subject))
            names.store(m, name, sequences.new(m, LIST, rest))
        case ast.MatchMapping(keys, items, rest_name):
            mapping = without(*SEQUENCES)
            for key in keys:
                expressions.evaluate(m, key)
            if rest_name:
                others = mappings.new(m)
                mappings.put(m, heap.only_object(others), *mappings.any_item(m, mapping))
                m.knowledge.note("computed keys", others.only)
                names.store(m, rest_name, others)
            return [(item, mappings.any_item(m, mapping)[1]) for item in items]
        case ast.MatchClass(cls, positional, attribute_names, by_name):
            expressions.evaluate(m, cls)
            instances = subject.narrowed(a for a in subject.shape if type_of(a) == INSTANCE)
            fields = m.cases(
                instances, lambda a: a, lambda c: m.either(c, *records.field_values(m, c))
            )
            found = [(item, m.either(subject, fields)) for item in positional]
            for name, item in zip(attribute_names, by_name, strict=True):
                found.append((item, attributes.get(m, subject, name, optional=True)))
            return found
    return []
