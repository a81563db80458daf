"""Statements. Dafny has checked that one with a ghost guard or target changes only ghost state."""

from __future__ import annotations

import contextlib
from abc import ABC

from insofar.compiler.errors import GhostError, UnsupportedError
from insofar.compiler.front.expressions import Expressions
from insofar.compiler.front.inference import Scope
from insofar.compiler.front.program import Program, is_ghost
from insofar.compiler.terms import (
    ABSENT,
    TRUE,
    Instance,
    Label,
    Term,
    Variable,
    assign,
    block,
    joined,
    number,
    packed,
    plus,
    read,
)
from insofar.compiler.types import BOOL, INT, Type, one_or_tuple, unify, unknown
from insofar.core.syntax import Node, Token

_PROOF_STEPS = ("assert", "assume", "reveal", "hide", "calc")


class Statements(Expressions, ABC):
    def __init__(self, program: Program, instance: Instance, *, specification: bool) -> None:
        super().__init__(program, instance, specification=specification)
        self.results: list[Variable] = []
        self._loops: list[Label] = []
        self._labels: dict[str, Label] = {}

    def body(self, node: Node, scope: Scope) -> Term:
        scope = dict(scope)
        return block([each for s in node.all("statement") for each in self._statement(s, scope)])

    def leave(self) -> Term:
        return Term("return", args=[packed([read(v) for v in self.results if not v.ghost])])

    def _statement(self, node: Node, scope: Scope, label: Label | None = None) -> list[Term]:
        match node.kind:
            case kind if kind in _PROOF_STEPS:
                self._learn_types(node.all("value"), scope)
                return []
            case "block":
                return self.body(node, scope).args
            case "opaque-block":
                return self.body(node["body"], scope).args
            case "declare" if node.value != ":-":
                return self._declare(node, scope)
            case "assign" if node.value != ":-":
                return self._assign(node, scope)
            case "call-statement":
                return self._store([], [node["value"]], scope)
            case "return":
                targets = [None if each.ghost else read(each) for each in self.results]
                values = node.all("value")
                return [*(self._store(targets, values, scope) if values else ()), self.leave()]
            case "if" | "if-cases" | "match":
                return self._branches(node, scope)
            case "while" | "for" if node.get("body"):
                return self._loop(node, dict(scope), label or Label())
            case "label":
                return self._labelled(node, scope, label or Label(node.value))
            case "break" | "continue":
                count = sum(isinstance(p, Token) and p.text != ";" for p in node.parts)
                target = self._labels[node.value] if node.value else self._loops[-count]
                return [Term(node.kind, data=target)]
            case "forall":
                return self._assign_all(node, dict(scope))
            case "modify":
                return self.body(node["body"], scope).args if node.get("body") else []
            case "print":
                return [Term("print", args=[self.expression(v, scope) for v in node.all("value")])]
            case "expect":
                values_given = [self.expression(each, scope) for each in node.all("value")]
                return [Term("expect", args=values_given, data=node["value"].text)]
        raise UnsupportedError(f"`{node.text[:60]}`")

    def _learn_types(self, nodes: list[Node], scope: Scope) -> None:
        """A proof step may be all that makes a variable a bitvector."""
        for node in nodes if self.program.has_bitvectors else ():
            with contextlib.suppress(UnsupportedError):
                self.expression(node, scope)

    def _guard(self, node: Node, scope: Scope) -> Term | None:
        """None for a ghost one."""
        try:
            if node.kind != "binding-guard":
                return self.expression(node, scope)
            variables, guards = self.quantified(node, scope := dict(scope))
            body = self.expression(node["guard"], scope, BOOL)
            return Term("exists", BOOL, [joined("&&", guards), body], variables)
        except GhostError:
            return None

    def _declare(self, node: Node, scope: Scope) -> list[Term]:
        before, values = dict(scope), node.all("value")
        named = node.all("variable") + node.all("pattern")
        if not node.has("ghost"):
            with contextlib.suppress(GhostError):
                return self._compiled_declaration(node, values, before, scope)
        for each in named:
            self.bind_ghosts(each, scope)
        return []

    def _compiled_declaration(
        self, node: Node, values: list[Node], before: Scope, scope: Scope
    ) -> list[Term]:
        if pattern := node.get("pattern"):
            subject, held = self.held(self.expression(values[0], before))
            found = self.match(pattern, subject, before, refutable=False)
            scope.update(found.scope)
            return [assign(read(variable), value) for variable, value in held + found.parts]
        variables = [self.bind(each, scope) for each in node.all("variable")]
        if node.value == ":|":
            return self._choose(variables, values[0], scope)
        if not values:
            return [assign(read(each), default_of(each)) for each in variables]
        if results := self._method_results(values[0], before):
            for variable, result in zip(variables, results, strict=True):
                variable.ghost = result.has("ghost")
        elif len(values) > 1:
            for variable, value in zip(variables, values, strict=True):
                pure = value.kind not in ("new", "wildcard")
                variable.ghost = pure and self._guard(value, before) is None
        targets = [None if each.ghost else read(each) for each in variables]
        arbitrary = [
            assign(read(variable), default_of(variable))
            for variable, value in zip(variables, values, strict=False)
            if value.kind == "wildcard"
        ]
        return arbitrary + self._store(targets, values, before)

    def _assign(self, node: Node, scope: Scope) -> list[Term]:
        targets = [self._guard(each, scope) for each in node.all("target")]
        if node.value == ":=":
            return self._store(targets, node.all("value"), scope)
        if not any(targets):
            return []
        if not all(target and target.op == "variable" for target in targets):
            raise UnsupportedError(f"`{node.text[:60]}`")
        return self._choose([each.data for each in targets if each], node["value"], scope)

    def _choose(self, variables: list[Variable], guard: Node, scope: Scope) -> list[Term]:
        candidates = [self.variable(each.name, each.type, each.declared) for each in variables]
        choice = self.choice(candidates, guard, scope | {each.name: each for each in candidates})
        return [
            Term(
                "assign" if len(variables) == 1 else "unpack", args=[*map(read, variables), choice]
            )
        ]

    def _method_results(self, value: Node, scope: Scope) -> list[Node] | None:
        target = self.target(value["callee"], scope) if value.kind == "call" else None
        if target is None or target[0].node.kind != "method":
            return None
        return target[0].node.all("result")

    def _store(self, targets: list[Term | None], values: list[Node], scope: Scope) -> list[Term]:
        if not any(targets) and self._has_no_effect(values[0], scope):
            return []
        results = self._method_results(values[0], scope)
        if results is None and not targets:
            raise UnsupportedError(f"`{values[0].text[:60]}`")
        if results is not None:
            kept = [
                target or read(self.variable("_", unknown()))
                for target, result in zip(targets, results, strict=True)
                if not result.has("ghost")
            ]
            call = self.expression(values[0], scope, one_or_tuple([each.type for each in kept]))
            return [Term("assign" if len(kept) == 1 else "unpack", args=[*kept, call])]
        pairs = [
            (target, self._value(value, scope, target.type))
            for target, value in zip(targets, values, strict=True)
            if target and value.kind != "wildcard"
        ]
        return [Term("assign", args=[p[side] for side in (0, 1) for p in pairs])] if pairs else []

    def _has_no_effect(self, value: Node, scope: Scope) -> bool:
        try:
            target = self.target(value["callee"], scope) if value.kind == "call" else None
        except GhostError:
            return True
        if target:
            return target[0].node.kind != "method" or is_ghost(target[0].node)
        if value.kind == "call":
            self._guard(value, scope)  # raises unless the callee is a function value
        return True

    def _value(self, node: Node, scope: Scope, expected: Type) -> Term:
        if node.kind != "new":
            return self.expression(node, scope, expected)
        if not node.has("["):
            raise UnsupportedError("a class")
        item = self.written(node["type"]) if node.get("type") else unknown()
        sizes = [self.expression(each, scope) for each in node.all("size")]
        type_ = Type("array", (item,), len(sizes) or 1)
        unify(type_, expected)
        if function := node.get("initializer"):
            return self.tabulation(type_, sizes, function, scope)
        if node.get("element") or not sizes:
            return Term(
                "seq", type_, [self.expression(e, scope, item) for e in node.all("element")]
            )
        if item.hole:
            raise UnsupportedError("an array with neither a type nor items")
        indices = [self.variable("_", INT) for _ in sizes]
        return Term("tabulate", type_, [*sizes, Term("default", item, data=item)], indices)

    def _branches(self, node: Node, scope: Scope) -> list[Term]:
        prefix: list[Term] = []
        branches: list[tuple[Term, Term]] = []
        if node.kind == "match":
            if (value := self._guard(node["subject"], scope)) is None:
                return []
            subject, held = self.held(value)
            prefix = [assign(read(variable), part) for variable, part in held]
            for case in node.all("case"):
                found = self.match(case["pattern"], subject, scope, refutable=True)
                body = self.body(case, found.scope)
                parts = [assign(read(variable), part) for variable, part in found.used_by(body)]
                branches.append((joined("&&", found.tests), block(parts + body.args)))
        else:
            cases = node.all("case") if node.kind == "if-cases" else [node]
            guards = [self._guard(case["guard"], scope) for case in cases]
            if not all(guards):
                return []
            for case, guard in zip(cases, guards, strict=True):
                assert guard
                branches.append((guard, self._guarded(case, dict(scope))))
            if node.kind == "if":
                otherwise = node.get("else")
                branches.append(
                    (TRUE, block(self._statement(otherwise, scope) if otherwise else ()))
                )
        if not any(body.args for _, body in branches):
            return []
        result = branches.pop()[1]
        for test, body in reversed(branches):
            result = block([Term("when", args=[test, body, result])])
        return prefix + result.args

    def _guarded(self, case: Node, scope: Scope) -> Term:
        guard, chosen = case["guard"], []
        if guard.kind == "binding-guard":
            variables = [self.bind(each, scope) for each in guard.all("variable")]
            chosen = self._choose(variables, guard["guard"], scope)
        body = self.body(case.get("then") or case, scope)
        return block(chosen + body.args) if body.args else body

    def _loop(self, node: Node, scope: Scope, label: Label) -> list[Term]:
        heads = [
            ABSENT if each.kind == "wildcard" and node.kind == "for" else self._guard(each, scope)
            for each in node.children
            if each.role in ("guard", "from", "to")
        ]
        args = [each for each in heads if each]
        if len(args) < len(heads):
            return []
        if node.kind == "for":
            variable = self.bind(node["variable"], scope)
            for end in args:
                unify(variable.type, end.type)
            if node.value == "downto":
                args = [end if end is ABSENT else plus(end, -1) for end in args]
            args = [read(variable), *args, number(1 if node.value == "to" else -1)]
        self._learn_types(node.clauses("invariant"), scope)
        self._loops.append(label)
        args.append(self.body(node["body"], scope))
        self._loops.pop()
        return [Term(node.kind, args=args + [block()] * (node.kind == "for"), data=label)]

    def _labelled(self, node: Node, scope: Scope, label: Label) -> list[Term]:
        if (inner := node.get("body")) is None:
            return []
        self._labels[node.value] = label
        statements = self._statement(inner, scope, label)
        jumps = any(term.data is label for term in block(statements).walk())
        if inner.kind in ("while", "for", "label") or not jumps:
            return statements
        return [Term("labelled", args=[block(statements)], data=label)]

    def _assign_all(self, node: Node, scope: Scope) -> list[Term]:
        statements = list(node["body"].all("statement")) if node.get("body") else []
        if node.get("clause") or len(statements) != 1 or statements[0].kind != "assign":
            if node.get("clause") or not any(part.kind == "assign" for part in node.walk()):
                return []
            raise UnsupportedError(f"`{node.text[:60]}`")
        variables, guards = self.quantified(node, scope)
        return [
            Term("assign-all", args=[joined("&&", guards), *each.args], data=variables)
            for each in self._assign(statements[0], scope)
        ]


def default_of(variable: Variable) -> Term:
    return Term("default", variable.type, data=variable.declared)
