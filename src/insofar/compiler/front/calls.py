"""Names, members and calls."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod

from insofar.compiler.errors import GhostError, UnsupportedError
from insofar.compiler.front.inference import Inference, Scope
from insofar.compiler.front.program import (
    Program,
    bindings_of,
    has_attribute,
    is_ghost,
    type_parameters,
)
from insofar.compiler.terms import Instance, Term, read
from insofar.compiler.types import (
    BOOL,
    INT,
    Bindings,
    Declaration,
    Type,
    head,
    one_or_tuple,
    unify,
    unknown,
)
from insofar.core.syntax import Node

Target = tuple[Declaration, Term | None]


def result_type(program: Program, declaration: Declaration, bindings: Bindings) -> Type:
    node = declaration.node
    if node.kind == "predicate":
        return BOOL
    if node.kind == "const" and not node.get("type"):
        return unknown()
    typed = [node] if node.get("type") else node.all("result")
    return one_or_tuple(
        [
            program.type(each["type"], declaration.module, bindings)
            for each in typed
            if each is node or not each.has("ghost")
        ]
    )


class Calls(Inference, ABC):
    @abstractmethod
    def constant_type(self, instance: Instance) -> Type: ...

    def target(self, node: Node, scope: Scope) -> Target | None:
        """The declaration that a name or member stands for, and its receiver if it has one."""
        owner = self.declaration.owner
        path = _path(node)
        root = path.partition(".")[0]
        if path and root not in scope:
            member = owner and self.program.declarations.get(f"{owner.name}.{root}")
            if member and path == root:
                return member, None if _is_static(member) else read(scope["this"])
            found = None if member else self.program.find(path, self.declaration.module)
            if found:
                return found, None
        if node.kind != "member":
            return None
        if not any(
            each.owner and each.node.kind != "variant" and each.node.value == node.value
            for each in self.program.declarations.values()
        ):
            return None
        receiver = self.expression(node["target"], scope)
        datatype = head(receiver.type).declaration
        found = self.program.declarations.get(f"{datatype.name}.{node.value}") if datatype else None
        return (found, receiver) if found else None

    def name(self, node: Node, scope: Scope) -> Term:
        name = "this" if node.kind == "this" else node.value
        if node.kind != "member" and name in scope:
            if scope[name].ghost:
                raise GhostError(f"the ghost variable `{name}`")
            return read(scope[name])
        if target := self.target(node, scope):
            if target[0].node.kind in ("variant", "const"):
                return self.invocation(target, node, [], scope)
            return self._reference(target, node)
        if node.kind == "name" and "this" not in scope:
            raise UnsupportedError(f"the name `{name}`")
        term = (
            read(scope["this"]) if node.kind == "name" else self.expression(node["target"], scope)
        )
        for member in name.split("."):
            term = self._member_of(term, member)
        return term

    def call(self, node: Node, scope: Scope) -> Term:
        callee, arguments = node["callee"], node.all("argument")
        if target := self.target(callee, scope):
            if target[0].node.kind != "const":
                return self.invocation(target, callee, arguments, scope)
        elif callee.kind == "member" and callee.value in ("RotateLeft", "RotateRight"):
            bits = self.expression(callee["target"], scope)
            amount = self.expression(arguments[0], scope)
            return Term("rotate", bits.type, [bits, amount], callee.value)
        function = self.expression(callee, scope)
        values = [self.expression(argument, scope) for argument in arguments]
        result = unknown()
        unify(function.type, Type("arrow", (*(value.type for value in values), result)))
        return Term("apply", result, [function, *values])

    def invocation(self, target: Target, callee: Node, arguments: list[Node], scope: Scope) -> Term:
        declaration, receiver = target
        instance = self._instance(target, callee)
        bindings = bindings_of(declaration, instance.types)
        given = {each.value: each["operand"] for each in arguments if each.kind == "named"}
        positional = [each for each in arguments if each.kind != "named"]
        values = [receiver] if receiver and not _is_static(declaration) else []
        for position, parameter in enumerate(declaration.node.all("parameter")):
            if parameter.has("ghost"):
                continue
            expected = self.program.type(parameter["type"], declaration.module, bindings)
            value = positional[position] if position < len(positional) else None
            if value := value or given.get(parameter.value):
                values.append(self.expression(value, scope, expected))
            else:
                values.append(self._default_argument(declaration, parameter, expected))
        if declaration.node.kind == "variant":
            assert declaration.owner
            datatype = self.program.named_type(declaration.owner, instance.types)
            return Term("construct", datatype, values, declaration)
        result = result_type(self.program, declaration, bindings)
        if declaration.node.kind != "const":
            return Term("call", result, values, instance)
        if result.hole:
            result = self.constant_type(instance)
        return Term("call" if values else "constant", result, values, instance)

    def _default_argument(self, callee: Declaration, parameter: Node, expected: Type) -> Term:
        default = parameter["default"]
        names = {part.value for part in default.walk() if part.kind == "name"}
        if (
            names & {each.value for each in callee.node.all("parameter")}
            or (callee.module, callee.owner) != (self.declaration.module, self.declaration.owner)
        ) and (names or any(part.kind in ("this", "type-name") for part in default.walk())):
            raise UnsupportedError(f"the default value of `{parameter.value}`")
        return self.expression(default, {}, expected)

    def _instance(self, target: Target, callee: Node) -> Instance:
        declaration, receiver = target
        node, owner = declaration.node, declaration.owner
        if is_ghost(node) and not self.specification:
            raise GhostError(f"the ghost {node.kind} `{node.value}`")
        if has_attribute(node, "extern") or (owner and owner.node.kind != "datatype"):
            raise UnsupportedError(f"the {node.kind} `{declaration.name}`")
        types = [unknown() for _ in type_parameters(declaration)]
        own = callee.all("type_argument")
        for hole, written in zip(types[len(types) - len(own) :], own, strict=True):
            unify(hole, self.written(written))
        if owner:
            inherited = tuple(types[: len(owner.node.all("type_parameter"))])
            if receiver:
                unify(receiver.type, self.program.named_type(owner, inherited))
            elif callee.kind == "member":
                written_types = map(self.written, callee["target"].all("type_argument"))
                for hole, type_ in zip(inherited, written_types, strict=False):
                    unify(hole, type_)
        return Instance(declaration, tuple(types))

    def _reference(self, target: Target, node: Node) -> Term:
        declaration, receiver = target
        parameters = declaration.node.all("parameter")
        instance = self._instance(target, node)
        if declaration.node.kind not in ("function", "predicate") or receiver:
            raise UnsupportedError(f"`{node.text}` as a value")
        if any(parameter.has("ghost") for parameter in parameters):
            raise UnsupportedError(f"`{node.text}`, which has a ghost parameter, as a value")
        bindings = bindings_of(declaration, instance.types)
        inputs = [self.program.type(p["type"], declaration.module, bindings) for p in parameters]
        arrow = Type("arrow", (*inputs, result_type(self.program, declaration, bindings)))
        return Term("reference", arrow, data=instance)

    def _member_of(self, target: Term, name: str) -> Term:
        if name in ("requires", "reads"):
            raise GhostError(f"`.{name}`")

        def build(type_: Type) -> Term:
            if type_.kind == "tuple":
                return Term("component", type_.arguments[int(name)], [target], int(name))
            if type_.kind == "datatype":
                return self._destructor(target, type_, name)
            if type_.kind == "array" and (axis := re.fullmatch(r"Length(\d*)", name)):
                return Term("length", INT, [target], int(axis[1] or 0))
            if type_.kind == "map":
                keys, values = type_.arguments
                items = {"Keys": keys, "Values": values, "Items": Type("tuple", (keys, values))}
                return Term(name, Type("set", (items[name],)), [target])
            if (type_.kind, name) == ("real", "Floor"):
                return Term("Floor", INT, [target])
            raise UnsupportedError(f"the member `{name}` of {type_.name or type_.kind}")

        return self.once_known(target.type, build)

    def _destructor(self, target: Term, datatype: Type, name: str) -> Term:
        for variant in self.program.variants(datatype.declaration):
            if name == variant.node.value + "?":
                return Term("is", BOOL, [target], variant)
            if field := self.program.fields(variant, datatype).get(name):
                return Term("field", field, [target], name)
            if any(each.value == name for each in variant.node.all("parameter")):
                raise GhostError(f"the ghost field `{name}`")
        raise UnsupportedError(f"the member `{name}`")


def _is_static(declaration: Declaration) -> bool:
    node = declaration.node
    return not declaration.owner or node.kind == "variant" or node.has("static")


def _path(node: Node) -> str:
    if node.kind == "member":
        before = _path(node["target"])
        return before and f"{before}.{node.value}"
    return node.value if node.kind == "name" else ""
