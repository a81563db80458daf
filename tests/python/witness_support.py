"""Looks for witnesses with no proof: every place that could be a sink counts as failed."""

import ast
import time

from insofar.core.domain import Source
from insofar.core.ir import Obligation
from insofar.domains.python.witness import find_witnesses
from insofar.domains.python.witness.files import Project


def possible_sinks(node):
    match node:
        case ast.Call() | ast.Subscript(ctx=ast.Load()):
            return [node]
        case ast.Return(ast.expr() as value):
            return [value]
        case ast.Assign(targets):
            return [target for target in targets if not isinstance(target, ast.Name)]
    return []


def witnesses(rule, text, others=None):
    texts = {"main.py": text} | (others or {})
    sources = [Source(path, "", text) for path, text in texts.items()]
    failed = [
        Obligation(rule, file.span(sink), "")
        for file in Project(sources).files
        for node in ast.walk(file.tree)
        for sink in possible_sinks(node)
    ]
    return find_witnesses(sources, list(dict.fromkeys(failed)), time.monotonic() + 600)
