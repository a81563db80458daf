"""Expressions. One that reads something ghost raises `GhostError`."""

from __future__ import annotations

from abc import ABC
from itertools import pairwise

from insofar.compiler.errors import GhostError, UnsupportedError
from insofar.compiler.front.inference import Scope
from insofar.compiler.front.literals import LITERALS, literal
from insofar.compiler.front.patterns import Patterns
from insofar.compiler.terms import ABSENT, Instance, Term, Variable, joined, number, read
from insofar.compiler.types import BOOL, INT, Type, head, one_or_tuple, unify, unknown
from insofar.core.syntax import Node

_LOGIC = ("&&", "||", "==>", "<==", "<==>")
_RELATIONS = ("==", "!=", "<", "<=", ">", ">=", "!!")


def lets(bound: list[tuple[Variable, Term]], body: Term) -> Term:
    for variable, value in reversed(bound):
        body = Term("let", body.type, [value, body], [variable])
    return body


class Expressions(Patterns, ABC):
    def expression(self, node: Node, scope: Scope, expected: Type | None = None) -> Term:
        if node.kind == "lambda":
            return self._lambda(node, scope, expected)
        term = literal(node) if node.kind in LITERALS else self._translate(node, scope)
        if expected:
            unify(term.type, expected)
        return term

    def quantified(self, node: Node, scope: Scope) -> tuple[list[Variable], list[Term]]:
        """Binds the node's variables in `scope`, and gives what limits them."""
        variables, guards = [], []
        for each in node.all("variable"):
            domain = self.expression(each["domain"], scope) if each.get("domain") else None
            variables.append(self.bind(each, scope))
            guards += self.constraints(variables[-1])
            if domain:
                guards.append(self._operator("in", read(variables[-1]), domain))
            if limit := each.get("range"):
                guards.append(self.expression(limit, scope, BOOL))
        return variables, guards

    def constraints(self, variable: Variable) -> list[Term]:
        if not variable.declared:
            return []
        if any(part.subsets for part in list(self.program.parts(variable.declared))[1:]):
            raise UnsupportedError(f"the constraints inside the type of `{variable.name}`")
        return [
            Term("call", BOOL, [read(variable)], Instance(subset.declaration, subset.arguments))
            if subset.declaration
            else Term("<=", BOOL, [number(0), read(variable)])
            for subset in variable.declared.subsets
        ]

    def choice(self, variables: list[Variable], guard: Node, scope: Scope) -> Term:
        guards = [each for variable in variables for each in self.constraints(variable)]
        guards.append(self.expression(guard, scope, BOOL))
        type_ = one_or_tuple([variable.type for variable in variables])
        return Term("choose", type_, [joined("&&", guards)], variables)

    def tabulation(self, type_: Type, sizes: list[Term], function: Node, scope: Scope) -> Term:
        item = self.expression(function, scope, Type("arrow", (*[INT] * len(sizes), type_.item)))
        if item.op == "lambda":
            return Term("tabulate", type_, [*sizes, item.args[0]], item.data)
        indices = [self.variable("index", INT) for _ in sizes]
        held, bound = self.held(item)
        applied = Term("apply", type_.item, [held, *map(read, indices)])
        return lets(bound, Term("tabulate", type_, [*sizes, applied], indices))

    def _translate(self, node: Node, scope: Scope) -> Term:
        def child(role: str, expected: Type | None = None) -> Term:
            return self.expression(node[role], scope, expected)

        match node.kind:
            case "name" | "member" | "this":
                return self.name(node, scope)
            case "call":
                return self.call(node, scope)
            case "paren":
                return child("operand")
            case "statement-expression":
                return child("body")
            case "binary":
                return self._operator(node.value, child("left"), child("right"))
            case "chain" if "!!" not in node.value:
                pairs = pairwise([self.expression(each, scope) for each in node.all("operand")])
                links = zip(node.value.split(), pairs, strict=True)
                return joined("&&", [self._operator(op, *pair) for op, pair in links])
            case "unary":
                operand = child("operand")
                return Term("not" if node.value == "!" else "negate", operand.type, [operand])
            case "size":
                return Term("size", INT, [child("operand")])
            case "cast" if node.value == "as":
                return Term("cast", self.written(node["type"]), [child("operand")])
            case "conditional" if node["guard"].kind != "binding-guard":
                guard, then = child("guard", BOOL), child("then")
                return Term("if", then.type, [guard, then, child("else", then.type)])
            case "index" | "slice" | "update" | "multiset-of":
                return self._selection(node, scope)
            case "seq-display" | "set-display" | "map-display" | "tuple":
                return self._display(node, scope)
            case "seq-init":
                type_ = Type("seq", (unknown(),))
                return self.tabulation(type_, [child("size", INT)], node["initializer"], scope)
            case "quantifier" | "set-comprehension" | "map-comprehension":
                return self._comprehension(node, dict(scope))
            case "let" if node.value != ":-":
                return self._let(node, scope)
            case "match-expression" if node.get("case"):
                return self._cases(node, scope)
            case "datatype-update":
                return self._datatype_update(node, scope)
            case "builtin" | "decreases-to":
                raise GhostError(f"`{node.value or node.kind}`")
        raise UnsupportedError(f"`{node.text[:60]}`")

    def _operator(self, operator: str, left: Term, right: Term) -> Term:
        if operator in ("in", "!in"):

            def membership(collection: Type) -> Term:
                unify(left.type, _contents(collection)[0])
                return Term(operator, BOOL, [left, right])

            term = self.once_known(right.type, membership)
            unify(term.type, BOOL)
            return term
        if operator == "-" and head(right.type).kind == "set":

            def difference(collection: Type) -> Term:
                unify(right.type, Type("set", _contents(collection)[:1]))
                return Term("-", left.type, [left, right])

            return self.once_known(left.type, difference)
        if operator == "-" and head(left.type).kind == "map":
            unify(right.type, Type("set", head(left.type).arguments[:1]))
        elif operator not in ("<<", ">>"):
            unify(left.type, right.type)
        if operator in _LOGIC:
            unify(left.type, BOOL)
        if operator == "<==":
            return Term("==>", BOOL, [right, left])
        if operator == "<==>":
            return Term("==", BOOL, [left, right])
        return Term(operator, BOOL if operator in _RELATIONS else left.type, [left, right])

    def _selection(self, node: Node, scope: Scope) -> Term:
        target = self.expression(node.children[0], scope)
        rest = {each: self.expression(each, scope) for each in node.children[1:]}
        args = [target, *rest.values()]

        def build(type_: Type) -> Term:
            contents = _contents(type_)
            if node.kind == "multiset-of":
                return Term(node.kind, Type("multiset", contents), args)
            if node.kind == "slice":
                ends = [rest[node[end]] if node.get(end) else ABSENT for end in ("low", "high")]
                return Term("slice", Type("seq", contents), [target, *ends])
            if type_.kind in ("map", "multiset"):
                unify(args[1].type, contents[0])
            item = INT if type_.kind == "multiset" else contents[-1]
            if node.kind == "index":
                return Term("index", item, args)
            unify(args[2].type, item)
            return Term("update", type_, args)

        return self.once_known(target.type, build)

    def _display(self, node: Node, scope: Scope) -> Term:
        if node.value in ("iset", "imap") or node.has("ghost"):
            raise UnsupportedError(f"`{node.text[:60]}`")
        items = [self.expression(each, scope) for each in node.children]
        if node.kind == "tuple":
            return Term("tuple", Type("tuple", tuple(item.type for item in items)), items)
        kind = node.value or "seq"
        contents = tuple(unknown() for _ in range(1 + (kind == "map")))
        for position, item in enumerate(items):
            unify(item.type, contents[position % len(contents)])
        return Term(kind, Type(kind, contents), items)

    def _lambda(self, node: Node, scope: Scope, expected: Type | None) -> Term:
        scope = dict(scope)
        variables = [self.bind(each, scope) for each in node.all("variable")]
        type_ = Type("arrow", (*(variable.type for variable in variables), unknown()))
        if expected:
            unify(type_, expected)
        body = self.expression(node["body"], scope, type_.arguments[-1])
        return Term("lambda", type_, [body], variables)

    def _comprehension(self, node: Node, scope: Scope) -> Term:
        if node.value in ("iset", "imap"):
            raise UnsupportedError(f"an {node.value}")
        variables, guards = self.quantified(node, scope)
        guard, first = joined("&&", guards), read(variables[0])
        key, body = (
            self.expression(node[role], scope) if node.get(role) else first
            for role in ("key", "body")
        )
        if node.value == "set":
            return Term("set-of", Type("set", (body.type,)), [guard, body], variables)
        if node.value == "map":
            return Term("map-of", Type("map", (key.type, body.type)), [guard, key, body], variables)
        unify(body.type, BOOL)
        return Term(node.value, BOOL, [guard, body], variables)

    def _let(self, node: Node, scope: Scope) -> Term:
        inner, patterns = dict(scope), node.all("pattern")
        if node.value == ":|" and not node.has("ghost"):
            if self.specification:
                raise UnsupportedError("`:|`, whose choice a specification leaves open")
            variables = [self.bind(pattern, inner) for pattern in patterns]
            choice = self.choice(variables, node["value"], inner)
            body = self.expression(node["body"], inner)
            return Term("let", body.type, [choice, body], variables)
        bound: list[tuple[Variable, Term]] = []
        for position, pattern in enumerate(patterns):
            try:
                if node.has("ghost") and (node.value == ":|" or not self.specification):
                    raise GhostError("a ghost variable")
                value = self.expression(node.all("value")[position], scope)
            except GhostError:
                self.bind_ghosts(pattern, inner)
                continue
            subject, held = self.held(value) if pattern.kind == "pattern" else (value, [])
            found = self.match(pattern, subject, inner, refutable=False)
            inner, bound = found.scope, bound + held + found.parts
        return lets(bound, self.expression(node["body"], inner))

    def _cases(self, node: Node, scope: Scope) -> Term:
        subject, held = self.held(self.expression(node["subject"], scope))
        type_, branches = unknown(), []
        for case in node.all("case"):
            found = self.match(case["pattern"], subject, scope, refutable=True)
            body = self.expression(case["body"], found.scope, type_)
            branches.append((joined("&&", found.tests), lets(found.used_by(body), body)))
        result = branches.pop()[1]
        for test, body in reversed(branches):
            result = Term("if", type_, [test, body, result])
        return lets(held, result)

    def _datatype_update(self, node: Node, scope: Scope) -> Term:
        subject, held = self.held(self.expression(node["target"], scope))
        type_ = head(subject.type)
        changes = {each.value: each["operand"] for each in node.all("argument")}
        options = []
        for variant in self.program.variants(type_.declaration) if type_.declaration else ():
            if changes.keys() <= {each.value for each in variant.node.all("parameter")}:
                values = [
                    self.expression(changes[name], scope, field)
                    if name in changes
                    else Term("field", field, [subject], name)
                    for name, field in self.program.fields(variant, type_).items()
                ]
                options.append(Term("construct", type_, values, variant))
        if not options:
            raise UnsupportedError(f"`{node.text[:60]}`")
        result = options.pop()
        for option in options:
            result = Term("if", type_, [Term("is", BOOL, [subject], option.data), option, result])
        return lets(held, result)


def _contents(collection: Type) -> tuple[Type, ...]:
    if not collection.arguments:
        raise UnsupportedError(f"{collection.name or collection.kind} as a collection")
    return collection.arguments
