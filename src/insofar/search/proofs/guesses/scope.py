"""What can be named at the head of a loop, and the values that it takes there."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import FUNCTIONS
from insofar.search.execution.values import HEAP, Data, Reference, State, UndefinedError, parts_of
from insofar.search.proofs.paths import Path, Walk, assigned_in, is_expression
from insofar.search.proofs.samples import Samples

_MOST_STATES = 260
_PROBES = 48
_LONGEST_RUN = 14
_MOST_MARKS = 16
_PLAIN_SORTS: dict[type, str] = {int: "int", bool: "bool", Fraction: "real", str: "char"}
_COLLECTION_SORTS: dict[type, str] = {tuple: "seq", frozenset: "set"}
_VALUELESS = ("new", "wildcard", "frame", "named", "binding-guard", "lambda", "reads", "requires")


class Scope:
    """`states` come in a random order, and `probes` are the first few of them."""

    def __init__(self, samples: Samples, loop: Node) -> None:
        self.loop = loop
        self.machine = machine = samples.machine
        self.member, self.declarations = machine.member, machine.declarations
        self.runs = [run for run in samples.runs[loop] if run]
        states = [state for run in self.runs for state in _thinned(run)]
        self.states: list[State] = machine.random.sample(states, min(len(states), _MOST_STATES))
        self.probes = self.states[:_PROBES]
        self._signatures: dict[str, tuple[Any, ...] | None] = {}
        # Where each claim about indices is true and well formed, by the claim and the state's id.
        self.tables: dict[tuple[str, int], list[int]] = {}
        self._sorts: dict[str, str] = {}
        owner = self.declarations.receiver(self.member)
        self.fields = [each.value for each in self.declarations.fields(owner)] if owner else []
        visible = self.declarations.variables_at(loop) + loop.all("variable")
        self.locals = [each.value for each in visible]
        self.names = [
            name
            for name in dict.fromkeys(self.locals + self.fields)
            if self.signature(name) is not None
        ]
        self.writes_heap = self._writes_heap()
        assigned = assigned_in(loop)
        self.changed = [
            n for n in self.names if n in assigned or (n not in self.locals and self._varies(n))
        ]
        self.body = Walk(
            self.declarations,
            loop.all("body") or [s for c in loop.all("case") for s in c.all("statement")],
        )

    def signature(self, text: str) -> tuple[Any, ...] | None:
        """Its values in the probes, if it has one in each."""
        if text not in self._signatures:
            known = self.can_name(text) and self.probes
            self._signatures[text] = self.machine.values(text, self.probes) if known else None
        return self._signatures[text]

    def sort(self, text: str) -> str:
        """Its type, as far as values show it. Empty if it never has a value."""
        if text not in self._sorts:
            probes = self.probes[:12] if self.can_name(text) else []
            values = ((self.machine.value(text, state), state) for state in probes)
            sorts = [
                _sort_of(value, state) for value, state in values if value is not UndefinedError
            ]
            self._sorts[text] = max(sorts, key=len, default="")
        return self._sorts[text]

    def can_name(self, text: str) -> bool:
        others = terms.free_names(terms.read(text)).difference(self.locals, self.fields, ["this"])
        kinds = (*FUNCTIONS, "const", "variant", "module", "import", "datatype", "class")
        return all(self.declarations.find(name, None, *kinds) for name in others)

    def moves(self, text: str) -> bool:
        """Whether Dafny forgets its value at the head of the loop."""
        node = terms.read(text)
        return bool(terms.free_names(node).intersection(self.changed)) or (
            self.writes_heap and self._reads_heap(node)
        )

    def of_sort(self, *prefixes: str) -> list[str]:
        return [name for name in self.names if self.sort(name).startswith(prefixes)]

    def length(self, name: str) -> str:
        return f"{terms.wrap(name)}.Length" if self.sort(name).startswith("array") else f"|{name}|"

    def distinct(self, texts: Iterable[str]) -> list[str]:
        """The first of each group of terms that always have equal values."""
        found: dict[object, str] = {}
        for text in texts:
            if (values := self.signature(text)) is not None:
                found.setdefault((self.sort(text), values), text)
        return list(found.values())

    @cached_property
    def guard(self) -> str:
        if self.loop.kind == "for" and self.loop["to"].kind != "wildcard":
            return f"{self.loop['variable'].value} != {terms.wrap(self.loop['to'].text, terms.SUM)}"
        guard = self.loop.get("guard")
        return terms.bare(guard).text if guard and guard.kind != "wildcard" else "true"

    @cached_property
    def counters(self) -> list[str]:
        """The integers that change, with those that index or end the loop first."""
        indices = [p for p in self.loop.walk() if p.role in ("index", "low", "high")]
        first = terms.free_names(terms.read(self.guard)).union(*map(terms.free_names, indices))
        numbers = [name for name in self.changed if self.sort(name) == "int"]
        return sorted(numbers, key=lambda name: name not in first)

    @cached_property
    def mentioned(self) -> list[str]:
        """The expressions of the member that make sense here, those of the loop's header first."""
        header = [each for each in self.loop.children if each.role in ("guard", "from", "to")]
        found = (
            part.text
            for root in (*header, *self._expressions())
            for part in terms.closed_parts(root)
            if part.kind not in _VALUELESS
        )
        return [text for text in dict.fromkeys(found) if len(text) < 80 and self.sort(text)]

    @cached_property
    def marks(self) -> list[str]:
        """Integers that may bound something."""
        lengths = [self.length(name) for name in self.of_sort("array<", "seq")]
        lengths += [f"{name}.Length{axis}" for name in self.of_sort("array2") for axis in (0, 1)]
        header = [
            p.text
            for root in (terms.read(self.guard), *self.loop.all("from"))
            for p in terms.closed_parts(root)
        ]
        plain = [
            t
            for t in (*header, *lengths, *self.names, *self.mentioned)
            if self.sort(t) == "int" and _is_arithmetic(terms.read(t))
        ]
        bases = (_without_offset(text) for text in plain)
        return self.distinct(["0", *self.counters, *bases])[:_MOST_MARKS]

    @cached_property
    def initial(self) -> dict[str, str]:
        """For variables that change: a term that does not, and that they equal on entry."""
        entries = [run[0] for run in self.runs[:40]]
        fixed = [text for text in (*self.mentioned, *self.marks) if not self.moves(text)]
        found = {}
        for name in self.changed:
            wanted = self.machine.values(name, entries)
            for text in (*fixed, f"old({name})") if name in self.fields else fixed:
                if (
                    self.sort(text).partition("<")[0] == self.sort(name).partition("<")[0]
                    and self.machine.values(text, entries) == wanted
                ):
                    found[name] = text
                    break
        return found

    def steps(self, *kinds: str) -> Iterator[tuple[Node, Path]]:
        return ((node, path) for node, path in self.body.steps if node.kind in kinds)

    def _expressions(self) -> Iterator[Node]:
        for node in self.member.walk():
            if node.role in ("clause", "statement", "case", "else", "body") and node.kind not in (
                "modifies",
                "reads",
            ):
                roles = ("item", "value", "guard", "from", "to", "target")
                for each in node.children:
                    if each.kind == "new":
                        yield from each.all("size")
                    elif each.role in roles:
                        yield from (
                            [each]
                            if is_expression(each, self.declarations)
                            else each.all("argument")
                        )

    def _varies(self, name: str) -> bool:
        return any(len(set(self.machine.values(name, run[:6]) or ())) > 1 for run in self.runs[:30])

    def _writes_heap(self) -> bool:
        for node in self.loop.walk():
            if node.role == "target" and self.declarations.parent[node].kind == "assign":
                if node.kind != "name" or (
                    node.value in self.fields and node.value not in self.locals
                ):
                    return True
            elif node.kind == "new" or self.declarations.callee(node, node, "method"):
                return True
        return False

    def _reads_heap(self, node: Node) -> bool:
        if (node.kind, node.value) == ("builtin", "old") or (
            node.kind == "member"
            and node.value.startswith("Length")
            and node["target"].value in self.locals
        ):
            return False
        if node.kind == "name" and node.value in self.locals:
            return node.role != "" and any(
                word in self.sort(node.value) for word in ("array", "object")
            )
        if node.kind in ("name", "this"):
            function = self.declarations.find(node.value, self.member, *FUNCTIONS)
            return node.value in (*self.fields, "this") or bool(
                function and function.clauses("reads")
            )
        return any(map(self._reads_heap, node.children))


def is_number(sort: str) -> bool:
    return sort in ("int", "real")


def element_sort(sort: str) -> str:
    return sort.partition("<")[2].removesuffix(">")


def compatible(first: str, second: str) -> bool:
    """An empty collection shows no element type."""
    shorter, longer = sorted((first.rstrip(">"), second.rstrip(">")), key=len)
    return bool(shorter) and (
        shorter == longer or (shorter[-1] == "<" and longer.startswith(shorter))
    )


def _thinned(run: list[State]) -> list[State]:
    return run if len(run) <= _LONGEST_RUN else run[: _LONGEST_RUN - 3] + run[-3:]


def _sort_of(value: Any, state: State) -> str:
    kind = type(value)
    if kind is Data:
        return "data " + (str(len(value.fields)) if value.variant is None else "type")
    if value is None or (kind is Reference and value.owner):
        return "object"
    if callable(value):
        return "function"
    if plain := _PLAIN_SORTS.get(kind):
        return plain
    name = _COLLECTION_SORTS.get(kind, kind.__name__.lower())
    if kind is Reference:
        name = "array" + (str(len(value.shape)) if len(value.shape) > 1 else "")
    inner = itertools.islice(parts_of(value, state[HEAP]), 1 if name == "map" else 3)
    return f"{name}<{max((_sort_of(each, state) for each in inner), key=len, default='')}>"


def _is_arithmetic(node: Node) -> bool:
    if node.kind in ("binary", "paren", "unary"):
        return all(map(_is_arithmetic, node.children))
    return node.kind in ("name", "int", "size", "member")


def _without_offset(text: str) -> str:
    node = terms.read(text)
    return (
        node["left"].text
        if terms.is_binary(node, "+", "-") and node["right"].value == "1"
        else text
    )
