"""Whole declarations, and the expressions that their signatures hold."""

from __future__ import annotations

from insofar.compiler.errors import UnsupportedError
from insofar.compiler.front.calls import result_type
from insofar.compiler.front.inference import Scope
from insofar.compiler.front.program import Program, has_attribute, is_ghost
from insofar.compiler.front.statements import Statements, default_of
from insofar.compiler.terms import Instance, Routine, Term, Variable, assign, block, read
from insofar.compiler.types import BOOL, Type, settled
from insofar.core.syntax import Node


class Translator(Statements):
    def constant_type(self, instance: Instance) -> Type:
        return translate(self.program, instance).result_type

    def signature(self) -> Scope:
        scope: Scope = {}
        node, owner = self.declaration.node, self.declaration.owner
        if owner and not node.has("static"):
            inherited = self.instance.types[: len(owner.node.all("type_parameter"))]
            scope["this"] = self.variable("this", self.program.named_type(owner, inherited))
        for parameter in node.all("parameter") + node.all("variable"):
            self.bind(parameter, scope)
        return scope

    def closed(self, node: Node, scope: Scope, expected: Type) -> Term:
        term = self.expression(node, scope, expected)
        self.settle([term])
        return term


def translate(program: Program, instance: Instance) -> Routine:
    """A subset type or newtype becomes the predicate that its constraint is."""
    node = instance.declaration.node
    is_type = node.kind in ("type", "newtype")
    body = next(filter(None, map(node.get, ("by_method", "body", "value", "constraint"))), None)
    if body is None or has_attribute(node, "extern"):
        raise UnsupportedError(f"`{node.value}`, which has no body")
    if any(map(node.has, ("twostate", "least", "greatest"))) or node.kind == "lemma":
        raise UnsupportedError(f"the {node.kind} `{node.value}`")
    specification = is_ghost(node) or is_type
    translator = Translator(program, instance, specification=specification)
    scope = translator.signature()
    parameters = [variable for variable in scope.values() if not variable.ghost]
    type_ = BOOL if is_type else result_type(program, instance.declaration, translator.bindings)
    if body.kind != "block":
        term = translator.closed(body, scope, type_)
        return Routine(instance, parameters, [], settled(type_), term, pure=True)
    translator.results = [translator.bind(result, scope) for result in node.all("result")]
    if node.kind != "method" and not translator.results:
        translator.results = [translator.variable("result", type_, type_)]
    results = [variable for variable in translator.results if not variable.ghost]
    statements = translator.body(body, scope).args
    term = block([*statements, translator.leave()])
    translator.settle([term])
    unset = [variable for variable in results if not _sets_first(variable, statements)]
    term.args[:0] = [assign(read(variable), default_of(variable)) for variable in unset]
    return Routine(instance, parameters, results, settled(type_), term, pure=False)


def _sets_first(variable: Variable, statements: list[Term]) -> bool:
    """Whether every path gives the variable a value before it is read."""
    for statement in statements:
        if any(term.op in ("break", "continue") for term in statement.walk()) and (
            statement.op not in ("while", "for")
        ):
            return False
        if variable not in statement.variables():
            continue
        if statement.op == "when":
            guard, *branches = statement.args
            return variable not in guard.variables() and all(
                _sets_first(variable, branch.args) for branch in branches
            )
        count = len(statement.args) - 1 if statement.op == "unpack" else len(statement.args) // 2
        others = [t for t in statement.args[:count] if not t.reads(variable)] + statement.args[
            count:
        ]
        return statement.op in ("assign", "unpack") and variable not in block(others).variables()
    return False
