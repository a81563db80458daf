"""Reads Dafny 4.11 as Dafny does. `tree.py` lists the kinds of node."""

from insofar.core.syntax.declarations import parse, parse_expression, parse_statements
from insofar.core.syntax.tokens import DafnySyntaxError, Token, position, tokenize
from insofar.core.syntax.tree import Node

__all__ = [
    "DafnySyntaxError",
    "Node",
    "Token",
    "parse",
    "parse_expression",
    "parse_statements",
    "position",
    "tokenize",
]
