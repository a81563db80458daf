"""Follows code symbolically, and roughly: what it yields are only guesses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import LOOPS, Declarations, declared_by

_LONGEST_VALUE = 120
_EXITS = ("return", "break", "continue")


@dataclass(frozen=True)
class Path:
    """What is known on the way to a statement, in terms of the values where the walk began."""

    values: Mapping[str, str] = field(default_factory=dict)
    conditions: tuple[str, ...] = ()

    def reading(self, node: Node) -> str:
        return terms.tidy(terms.substitute(node, self.values))

    def given(self, condition: str) -> Path:
        return replace(self, conditions=(*self.conditions, condition))

    def forgetting(self, names: Iterable[str]) -> Path:
        gone = set(names)
        return replace(self, values={n: v for n, v in self.values.items() if n not in gone})


def assigned_in(node: Node) -> list[str]:
    targets = (t for each in node.walk() if each.kind == "assign" for t in each.all("target"))
    counters = [each["variable"] for each in node.walk() if each.kind == "for"]
    return list(
        dict.fromkeys(
            each.value for each in (*counters, *targets) if each.kind in ("name", "variable")
        )
    )


def is_expression(value: Node, declarations: Declarations) -> bool:
    is_method = declarations.callee(value, value, "method", "lemma")
    return value.kind not in ("new", "wildcard") and not is_method


class Walk:
    """`steps` holds each statement with the path to it. `end` is None if all paths leave early."""

    def __init__(self, declarations: Declarations, statements: Iterable[Node]) -> None:
        self._declarations = declarations
        self.steps: list[tuple[Node, Path]] = []
        self.end = self._sequence(statements, Path())

    def _sequence(self, statements: Iterable[Node], start: Path) -> Path | None:
        path: Path | None = start
        for statement in statements:
            if path is not None and statement.role in ("statement", "body", "then", "else"):
                path = self._step(statement, path)
        return path

    def _step(self, node: Node, path: Path) -> Path | None:
        self.steps.append((node, path))
        if node.kind in _EXITS:
            return None
        if node.kind in ("block", "label"):
            return self._sequence(node.children, path)
        if node.kind in ("declare", "assign"):
            return self._assignment(node, path)
        if node.kind == "if" and node["guard"].kind not in ("wildcard", "binding-guard"):
            return self._branches(node, path)
        path = path.forgetting(assigned_in(node))
        for case in node.all("case"):
            guard = case.get("guard")
            known = guard and guard.kind != "binding-guard"
            self._sequence(
                case.children, path.given(path.reading(guard)) if guard and known else path
            )
        if node.kind in (*LOOPS, "if"):
            self._sequence(node.all("body") + node.all("then") + node.all("else"), path)
        return path

    def _assignment(self, node: Node, path: Path) -> Path:
        targets, values = node.all("target") or declared_by(node), node.all("value")
        known = dict(
            path.forgetting(each.value for each in targets if each.kind != "member").values
        )
        if node.value == ":=" and len(targets) == len(values) and not node.get("pattern"):
            for target, value in zip(targets, values, strict=True):
                is_name = target.kind in ("name", "variable")
                if is_name and is_expression(value, self._declarations):
                    text = path.reading(value)
                    known |= {target.value: text} if len(text) <= _LONGEST_VALUE else {}
        return replace(path, values=known)

    def _branches(self, node: Node, path: Path) -> Path | None:
        guard = path.reading(node["guard"])
        then = self._step(node["then"], path.given(guard))
        otherwise = self._sequence(node.all("else"), path.given(terms.negation(guard)))
        if then is None or otherwise is None:
            return then or otherwise
        merged: dict[str, str] = {}
        for name in {**then.values, **otherwise.values}:
            first, second = then.values.get(name, name), otherwise.values.get(name, name)
            text = first if first == second else f"if {guard} then {first} else {second}"
            merged |= {name: text} if len(text) <= _LONGEST_VALUE else {}
        return replace(path, values=merged)


def statements_after(declarations: Declarations, statement: Node) -> Iterator[Node]:
    """What runs once the statement is done, up to the end of the member or of an outer trip."""
    for outer in declarations.around(statement):
        if outer.role == "member" or outer.kind in LOOPS:
            return
        yield from (each for each in outer.all("statement") if each.start >= statement.end)


def field_of(subject: str, variant: Node, place: int) -> str:
    """An expression for a field, which need not have a name."""
    fields = variant.all("parameter")
    if fields[place].value:
        return f"{subject}.{fields[place].value}"
    names = ", ".join("part" if each == place else "_" for each in range(len(fields)))
    return f"match {subject} {{ case {variant.value}({names}) => part }}"


def _in_case(declarations: Declarations, subject: str, pattern: Node, path: Path) -> Path:
    variant = declarations.find(pattern.value, pattern, "variant")
    if variant is None:
        return (
            replace(path, values={**path.values, pattern.value: subject})
            if pattern.kind == "variable"
            else path
        )
    path = path.given(f"{subject}.{variant.value}?")
    for place, inner in enumerate(pattern.all("pattern")[: len(variant.all("parameter"))]):
        path = _in_case(declarations, terms.wrap(field_of(subject, variant, place)), inner, path)
    return path


def expression_paths(
    declarations: Declarations, node: Node, path: Path
) -> Iterator[tuple[Node, Path]]:
    """Each part of a function's body, with the conditions under which it is evaluated."""
    yield node, path
    if node.kind == "conditional" and node["guard"].kind != "binding-guard":
        guard = path.reading(node["guard"])
        yield from expression_paths(declarations, node["guard"], path)
        yield from expression_paths(declarations, node["then"], path.given(guard))
        yield from expression_paths(declarations, node["else"], path.given(terms.negation(guard)))
    elif terms.is_binary(node, "&&", "||", "==>"):
        left = path.reading(node["left"])
        yield from expression_paths(declarations, node["left"], path)
        known = terms.negation(left) if node.value == "||" else left
        yield from expression_paths(declarations, node["right"], path.given(known))
    elif node.kind == "match-expression":
        subject = terms.wrap(path.reading(node["subject"]))
        for case in node.all("case"):
            yield from expression_paths(
                declarations, case["body"], _in_case(declarations, subject, case["pattern"], path)
            )
    elif node.kind == "let" and node.value == ":=":
        pairs = list(zip(node.all("pattern"), node.all("value"), strict=False))
        for _, value in pairs:
            yield from expression_paths(declarations, value, path)
        named = {name.value: path.reading(v) for name, v in pairs if name.kind == "variable"}
        yield from expression_paths(
            declarations, node["body"], replace(path, values={**path.values, **named})
        )
    else:
        for child in node.children:
            yield from expression_paths(declarations, child, path)
