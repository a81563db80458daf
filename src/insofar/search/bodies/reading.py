"""Reads a specification: its functions, and the methods that have no body yet."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from insofar.core.syntax import Node, Token
from insofar.search.bodies.terms import (
    ABSENT,
    SLOT,
    Term,
    all_of,
    binary,
    conditional,
    name,
    negation,
    number,
    rewrite,
    size,
    substitute,
)

_LITERALS = ("int", "real", "char", "string", "bool", "null")
_SCOPES = ("module", "class", "trait", "datatype", "newtype")
_INLINE_ROLES = ("variable", "pattern", "case", "clause", "callee")
_TEXT_ROLES = ("type", "type_argument", "attribute")


@dataclass(frozen=True)
class Routine:
    """A function or a method. Its clauses are read when they are first asked for."""

    node: Node
    synonyms: Mapping[str, str]

    @property
    def name(self) -> str:
        return self.node.value

    @property
    def is_ghost(self) -> bool:
        return self.node.has("ghost")

    @cached_property
    def parameters(self) -> dict[str, str]:
        return self._typed("parameter")

    @cached_property
    def results(self) -> dict[str, str]:
        return self._typed("result")

    @property
    def result_type(self) -> str:
        written = self.node.get("type")
        return self._type(written) if written else next(iter(self.results.values()), "bool")

    @property
    def generics(self) -> str:
        written = [each.text for each in self.node.all("type_parameter")]
        return f"<{', '.join(written)}>" if written else ""

    @property
    def signature(self) -> str:
        written = ", ".join(f"{each}: {kind}" for each, kind in self.parameters.items())
        return f"{self.generics}({written})"

    @cached_property
    def body(self) -> Term:
        return read_term(self.node["body"])

    @cached_property
    def callees(self) -> frozenset[str]:
        return frozenset(each.value for each in self.node["body"].walk() if each.kind == "name")

    def clauses(self, kind: str) -> list[Term]:
        return [read_term(each) for each in self.node.clauses(kind)]

    def applied(self, arguments: tuple[Term, ...]) -> Term:
        return substitute(self.body, dict(zip(self.parameters, arguments, strict=True)))

    def call(self, **changed: Term) -> Term:
        arguments = (changed.get(each, name(each)) for each in self.parameters)
        return Term("call", self.name, tuple(arguments))

    def _typed(self, role: str) -> dict[str, str]:
        return {each.value: self._type(each["type"]) for each in self.node.all(role)}

    def _type(self, node: Node) -> str:
        return self.synonyms.get(node.text, node.text)


class Specification:
    def __init__(self, text: str, tree: Node) -> None:
        self.text = text
        self.words = frozenset(token.text for token in tree.tokens())
        members = list(_members(tree))
        synonyms = {
            each.value: each["type"].text
            for each in members
            if each.kind == "type" and each.get("type") and not each.get("constraint")
        }
        # The type that each named type is, or is a part of.
        self.types = {
            each.value: base
            for each in members
            if each.kind in ("type", "newtype")
            and (base := (each.get("variable") or each).get("type"))
        }
        self.functions = {
            each.value: Routine(each, synonyms)
            for each in members
            if each.kind in ("function", "predicate") and each.get("body")
        }
        methods = [Routine(each, synonyms) for each in members if each.kind == "method"]
        self.goals = [each for each in methods if is_unwritten(each.node)]
        self.methods = [each for each in methods if not is_unwritten(each.node)]

    def callee(self, term: Term) -> Routine | None:
        found = self.functions.get(term.value) if term.kind == "call" else None
        return found if found and len(found.parameters) == len(term.args) else None

    def reach(self, function: Routine) -> set[str]:
        """The functions that a call of this one may call."""
        seen: set[str] = set()
        pending = [function]
        while pending:
            new = (pending.pop().callees & self.functions.keys()) - seen
            seen |= new
            pending += (self.functions[each] for each in new)
        return seen

    def is_recursive(self, function: Routine) -> bool:
        return function.name in self.reach(function)

    def unfold(self, term: Term, about: frozenset[str]) -> Term:
        """Opens the predicates that speak of these variables, unless they are recursive."""

        def rule(part: Term) -> Term | None:
            function = self.callee(part)
            if not function or not part.free & about or function.result_type != "bool":
                return None
            if self.is_recursive(function):
                return None
            return rewrite(function.applied(part.args), rule)

        return rewrite(term, rule)


def is_unwritten(method: Node) -> bool:
    """A method that is marked as given from outside is not ours to write."""
    body = method.get("body")
    given = any(each.value in ("extern", "axiom") for each in method.all("attribute"))
    promises = bool(method.all("result") or method.clauses("ensures"))
    return promises and not given and (body is None or not body.children)


def item_type(kind: str) -> str | None:
    """Of a sequence or a one-dimensional array."""
    inner = re.fullmatch(r"(?:seq|array)<(.*)>", kind)
    return inner[1] if inner else "char" if kind == "string" else None


def default_value(kind: str) -> Term | None:
    if item_type(kind) and not kind.startswith("array"):
        return Term("display")
    literals = {"int": "0", "nat": "0", "real": "0.0", "char": "'a'", "bool": "false"}
    literals |= {"set": "{}", "map": "map[]", "multiset": "multiset{}"}
    text = literals.get(kind.partition("<")[0])
    return Term("literal", text) if text else None


def _members(scope: Node) -> Iterator[Node]:
    for member in scope.all("member"):
        yield member
        if member.kind in _SCOPES:
            yield from _members(member)


def read_term(node: Node) -> Term:
    def operand(role: str) -> Term:
        child = node.get(role)
        return read_term(child) if child else ABSENT

    def operands(role: str) -> tuple[Term, ...]:
        return tuple(map(read_term, node.all(role)))

    match node.kind:
        case "name" if not node.children:
            return name(node.value)
        case "variable" if not node.children:
            return name(node.value)
        case kind if kind in _LITERALS:
            return Term("literal", node.value.replace("_", "") if kind == "int" else node.value)
        case "paren":
            return operand("operand")
        case "statement-expression":
            return operand("body")
        case "binary" if node.get("left") and len(node.children) == 2:
            return binary(node.value, operand("left"), operand("right"))
        case "chain" if "!!" not in node.value:
            items = operands("operand")
            return all_of(map(binary, node.value.split(), items, items[1:]))
        case "unary" if node.value == "!":
            return negation(operand("operand"))
        case "unary" if node.value == "-":
            inner = operand("operand")
            return (
                Term("negate", args=(inner,)) if inner.integer is None else number(-inner.integer)
            )
        case "size":
            return size(operand("operand"))
        case "conditional" if node["guard"].kind != "binding-guard":
            return conditional(operand("guard"), operand("then"), operand("else"))
        case "call" if node["callee"].kind == "name":
            return Term("call", node["callee"].value, operands("argument"))
        case "index" if len(node.all("index")) == 1:
            return Term("index", args=(operand("target"), operand("index")))
        case "slice":
            return Term("slice", args=(operand("target"), operand("low"), operand("high")))
        case "seq-display":
            return Term("display", args=operands("item"))
        case "member" if len(node.children) == 1:
            return Term("member", node.value, (operand("target"),))
        case "let" if node.value == ":=" and _binds_names(node):
            names = (each.value for each in node.all("pattern"))
            return substitute(operand("body"), dict(zip(names, operands("value"), strict=True)))
        case "quantifier":
            return _binder(node, node.value)
        case "set-comprehension" if node.value == "set":
            return _binder(node, "set")
    return _template(node)


def _binds_names(let: Node) -> bool:
    patterns = let.all("pattern")
    simple = all(each.kind == "variable" for each in patterns)
    return simple and len(patterns) == len(let.all("value"))


def _binder(node: Node, kind: str) -> Term:
    variables = node.all("variable")
    limits = []
    for each in variables:
        if source := each.get("domain"):
            limits.append(binary("in", name(each.value), read_term(source)))
        if limit := each.get("range"):
            limits.append(read_term(limit))
    written = node.get("body")
    body = read_term(written) if written else name(variables[0].value)
    if kind == "set":
        args: tuple[Term, ...] = (all_of(limits), body)
    else:
        attributes = (each for owner in (node, *variables) for each in owner.all("attribute"))
        triggers = (_template(each) for each in attributes if each.value == "trigger")
        args = (binary("==>" if kind == "forall" else "&&", all_of(limits), body), *triggers)
    types = tuple(each["type"].text if each.get("type") else "" for each in variables)
    return Term(kind, "", args, tuple(each.value for each in variables), types)


def _template(node: Node) -> Term:
    """Keeps the text of what no rule looks into, so that names can still be replaced in it."""
    pieces: list[str] = []
    args: list[Term] = []
    bound: list[str] = []

    def add(owner: Node) -> None:
        end = owner.start
        for part in owner.parts:
            pieces.append(" " if part.start > end else "")
            end = part.end
            if isinstance(part, Token):
                if owner.kind == "variable" and part.text == owner.value != "_":
                    bound.append(part.text)
                    args.append(name(part.text))
                    pieces.append(SLOT)
                else:
                    pieces.append(part.text.replace(SLOT, "\\0"))
            elif part.role in _TEXT_ROLES:
                pieces.append(part.text)
            elif part.role in _INLINE_ROLES or part.kind == "named":
                add(part)
            else:
                args.append(read_term(part))
                pieces.append(SLOT)

    add(node)
    return Term("other", "".join(pieces), tuple(args), tuple(dict.fromkeys(bound)))
