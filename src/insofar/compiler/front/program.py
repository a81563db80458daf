"""A program's declarations: what a name means, and what a written type stands for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from insofar.compiler.errors import UnsupportedError
from insofar.compiler.types import (
    BOOL,
    CHAR,
    COLLECTIONS,
    INT,
    NAT,
    REAL,
    STRING,
    Bindings,
    Declaration,
    Subset,
    Type,
    unknown,
)
from insofar.core.syntax import Node

CALLABLES = ("function", "predicate", "method")
_VALUES = (*CALLABLES, "lemma", "const")
_PLAIN = {"int": INT, "nat": NAT, "real": REAL, "bool": BOOL, "char": CHAR, "string": STRING}
_GHOST_WORDS = ("ghost", "twostate", "least", "greatest", "inductive", "copredicate")


def is_ghost(node: Node) -> bool:
    return node.kind == "lemma" or any(map(node.has, _GHOST_WORDS))


def has_attribute(node: Node, name: str) -> bool:
    return any(attribute.value == name for attribute in node.all("attribute"))


def type_parameters(declaration: Declaration) -> list[str]:
    nodes = [each.node for each in (declaration.owner, declaration) if each]
    return [parameter.value for node in nodes for parameter in node.all("type_parameter")]


def bindings_of(declaration: Declaration, types: tuple[Type, ...]) -> dict[str, Type]:
    return dict(zip(type_parameters(declaration), types, strict=True))


def _qualified(module: str, name: str) -> str:
    return f"{module}.{name}" if module else name


class Program:
    def __init__(self, tree: Node) -> None:
        self.declarations: dict[str, Declaration] = {}
        self._variants: dict[str, Declaration] = {}
        self._imports: dict[str, list[Node]] = {}
        self._mentions: dict[str, set[str]] = {}
        self.refines = False
        self.has_bitvectors = any(re.fullmatch(r"bv\d+", token.text) for token in tree.tokens())
        self._collect(tree, "")

    def entry_points(self) -> list[Declaration]:
        """The compiled functions and methods that belong to no type."""
        return [
            each
            for each in self.declarations.values()
            if each.node.kind in CALLABLES
            and not (each.owner or is_ghost(each.node))
            and each.node.get("body")
        ]

    def find(self, path: str, module: str, *, as_type: bool = False) -> Declaration | None:
        first, _, rest = path.partition(".")
        found = self._find_first(first, module, variants=not (rest or as_type))
        for name in rest.split(".") if rest else ():
            if found is None:
                break
            inside = f"{found.name}.{name}"
            found = self.declarations.get(inside)
            if not as_type and inside in self._variants and path.endswith(f".{name}"):
                found = found if found and found.node.kind in _VALUES else self._variants[inside]
        return found

    def variants(self, datatype: Declaration | None) -> list[Declaration]:
        assert datatype
        nodes = datatype.node.all("constructor")
        return [self.declarations[f"{datatype.name}.{node.value}"] for node in nodes]

    def fields(self, variant: Declaration, datatype: Type) -> dict[str, Type]:
        """The fields that exist at run time. One with no name gets its position."""
        bindings = bindings_of(variant, datatype.arguments)
        return {
            node.value or str(position): self.type(node["type"], variant.module, bindings)
            for position, node in enumerate(variant.node.all("parameter"))
            if not node.has("ghost")
        }

    def parts(self, type_: Type) -> Iterator[Type]:
        """The type, and those of everything that its values can hold."""
        seen, pending = set(), [type_]
        while pending:
            if (part := pending.pop()) in seen:
                continue
            seen.add(part)
            if len(seen) > 200:
                raise UnsupportedError("a datatype that nests ever larger types")
            yield part
            pending += part.arguments
            if part.kind == "datatype":
                for variant in self.variants(part.declaration):
                    pending += self.fields(variant, part).values()

    def reachable(self, name: str) -> set[str]:
        """The unqualified names that code of this name may lead to; perhaps too many."""
        found: set[str] = set()
        pending = [name]
        while pending:
            new = self._mentions.get(pending.pop(), set()) - found
            found |= new
            pending += new
        return found

    def may_recurse(self, name: str) -> bool:
        names = (self.reachable(name) | {name}) & self._mentions.keys()
        return any(each in self.reachable(each) for each in names)

    def type(self, node: Node, module: str, bindings: Bindings) -> Type:
        if node.kind == "arrow-type":
            source = node["from"]
            inputs = source.all("argument") if source.kind == "tuple-type" else [source]
            return Type(
                "arrow", tuple(self.type(each, module, bindings) for each in (*inputs, node["to"]))
            )
        arguments = tuple(self.type(each, module, bindings) for each in node.all("argument"))
        if node.kind == "tuple-type":
            if node.has("ghost"):
                return Type("opaque", name=node.text)
            return arguments[0] if len(arguments) == 1 else Type("tuple", arguments)
        name = node.value
        if name in _PLAIN or name in bindings:
            return {**bindings, **_PLAIN}[name]
        if sized := re.fullmatch(r"bv(\d+)", name):
            return Type("bv", size=int(sized[1]))
        if sized := re.fullmatch(r"array(\d*)(\??)", name):
            items = arguments or _left_out(1, bindings)
            return Type("array", items, int(sized[1] or 1), nullable=bool(sized[2]))
        if name in COLLECTIONS:
            return Type(name, arguments or _left_out(1 + (name == "map"), bindings))
        found = self.find(name, module, as_type=True)
        if found is None:
            return Type("opaque", name=name)
        count = len(found.node.all("type_parameter"))
        return self.named_type(found, arguments or _left_out(count, bindings))

    def named_type(self, declaration: Declaration, arguments: tuple[Type, ...]) -> Type:
        node = declaration.node
        variants = node.all("constructor")
        if node.kind == "datatype" and not node.get("parent") and not any(map(is_ghost, variants)):
            return Type("datatype", arguments, declaration=declaration)
        variable = node.get("variable")
        written = (variable or node).get("type")
        if node.kind not in ("type", "newtype") or not (variable or written):
            return Type("opaque", name=declaration.name)
        if written:
            base = self.type(written, declaration.module, bindings_of(declaration, arguments))
        elif any(part.kind in ("call", "real", "size") for part in node["constraint"].walk()):
            return Type("opaque", name=declaration.name)
        else:
            base = INT
        if not variable:
            return base
        return replace(base, subsets=(*base.subsets, Subset(declaration, arguments)))

    def _collect(self, parent: Node, module: str) -> None:
        self._imports[module] = [node for node in parent.all("member") if node.kind == "import"]
        for node in parent.all("member"):
            if node.kind in ("import", "export", "field") or node.has("abstract"):
                continue
            declaration = self._declare(_qualified(module, node.value), node, module)
            if node.kind == "module":
                self.refines |= node.has("refines") or node.has("replaces")
                self._collect(node, declaration.name)
                continue
            for member in node.all("constructor") + node.all("member"):
                name = f"{declaration.name}.{member.value}"
                inner = self._declare(name, member, module, declaration)
                if member.kind == "variant":
                    self._variants[_qualified(module, member.value)] = inner

    def _declare(
        self, name: str, node: Node, module: str, owner: Declaration | None = None
    ) -> Declaration:
        if node.kind not in ("module", "lemma", "variant"):
            self._mentions.setdefault(node.value, set()).update(
                part.value.rpartition(".")[2]
                for child in node.children
                if child.kind not in ("ensures", "decreases")
                for part in child.walk()
                if part.kind in ("name", "member", "type-name")
            )
        self.declarations[name] = Declaration(name, node, module, owner)
        return self.declarations[name]

    def _find_first(self, name: str, module: str, *, variants: bool) -> Declaration | None:
        opened = []
        for node in self._imports.get(module, ()):
            if target := self._imported(node, module):
                if node.value == name and not (variants or node.has("opened")):
                    return target
                opened += [target] if node.has("opened") else []
        for place in (module, *(each.name for each in opened)):
            found = self.declarations.get(_qualified(place, name))
            if variants and not (found and found.node.kind in _VALUES):
                found = self._variants.get(_qualified(place, name), found)
            if found:
                return found
        return next((each for each in opened if each.node.value == name), None)

    def _imported(self, node: Node, module: str) -> Declaration | None:
        words = [token.text for token in node.tokens() if token.text not in ("import", "opened")]
        path = "".join(words).partition("`")[0].rpartition("=")[2]
        while True:
            found = self.declarations.get(_qualified(module, path))
            if (found and found.node.kind == "module") or not module:
                return found
            module = module.rpartition(".")[0]


def _left_out(count: int, bindings: Bindings) -> tuple[Type, ...]:
    """Dafny fills in the type arguments of a bare `seq` or `List`; `bindings` says how."""
    return tuple(bindings.get(f"#{position}") or unknown() for position in range(count))
