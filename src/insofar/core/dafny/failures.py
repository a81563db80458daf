"""Ties what Dafny could not prove to the clauses and statements of the text."""

from __future__ import annotations

import re
from dataclasses import dataclass

from insofar.core.dafny.runner import INPUT_NAME, Diagnostic, Run
from insofar.core.syntax import Node

_UNIT_ROLES = ("clause", "statement", "member", "line")
_GAVE_UP = re.compile(r"timed out|out of resource|out of memory", re.IGNORECASE)


@dataclass(frozen=True)
class Failure:
    """`path` leads from the program to the smallest node at the error, and `related` likewise to
    the first other place that Dafny names, such as a postcondition."""

    diagnostic: Diagnostic
    path: tuple[Node, ...]
    related: tuple[Node, ...]

    @property
    def message(self) -> str:
        return self.diagnostic.message.partition("\n")[0]

    @property
    def gave_up(self) -> bool:
        return self.diagnostic.source == "Verifier" and bool(_GAVE_UP.search(self.message))

    @property
    def member(self) -> Node:
        """The innermost declaration around the error."""
        return next((node for node in reversed(self.path) if node.role == "member"), self.path[0])

    @property
    def place(self) -> Node:
        """The clause, statement or declaration at the error."""
        return _unit(self.path)

    @property
    def claim(self) -> Node:
        """What could not be proved: the clause that Dafny points to, or else the place."""
        other = _unit(self.related) if self.related else None
        return other if other and other.kind in ("requires", "ensures") else self.place


def failures(text: str, tree: Node, run: Run) -> list[Failure]:
    """One for each error of a run on `text`, whose tree is `tree`."""
    starts = [0, *(end.end() for end in re.finditer("\n", text))]

    def path_to(diagnostic: Diagnostic) -> tuple[Node, ...]:
        if diagnostic.file != INPUT_NAME or not 0 < diagnostic.line <= len(starts):
            return (tree,)
        start = starts[diagnostic.line - 1]
        # Dafny counts columns in UTF-16 units.
        units = text[start : start + diagnostic.column - 1].encode("utf-16-le")
        offset = start + len(units[: 2 * (diagnostic.column - 1)].decode("utf-16-le", "ignore"))
        path = [tree]
        while inner := [each for each in path[-1].children if each.start <= offset < each.end]:
            path.append(inner[0])
        return tuple(path)

    errors = (each for each in run.diagnostics if each.is_error)
    return [
        Failure(each, path_to(each), path_to(each.related[0]) if each.related else ())
        for each in errors
    ]


def _unit(path: tuple[Node, ...]) -> Node:
    return next((node for node in reversed(path) if node.role in _UNIT_ROLES), path[0])
