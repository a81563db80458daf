"""Dafny's types, as far as they decide how a value is stored and what an operator does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from insofar.compiler.errors import UnsupportedError
from insofar.core.syntax import Node

COLLECTIONS = ("seq", "set", "multiset", "map")


@dataclass(eq=False)
class Declaration:
    """`name` is qualified. `owner` is the datatype of a variant or a member."""

    name: str
    node: Node = field(repr=False)
    module: str
    owner: Declaration | None = None


@dataclass(frozen=True)
class Subset:
    """A constraint on a type. `nat` has no declaration."""

    declaration: Declaration | None
    arguments: tuple[Type, ...] = ()


@dataclass(frozen=True)
class Type:
    """`kind` is int, real, bool, char, bv, array, tuple, arrow, datatype, one of `COLLECTIONS`,
    parameter, opaque (what only Dafny's emitter handles), or hole (not inferred yet).

    `size` is a bitvector's width or an array's rank. An arrow's last argument is its result.
    `subsets` and `nullable` can be relied on only in a type that the text spells out.
    """

    kind: str
    arguments: tuple[Type, ...] = ()
    size: int = 0
    name: str = ""
    declaration: Declaration | None = None
    hole: Hole | None = None
    subsets: tuple[Subset, ...] = field(default=(), compare=False)
    nullable: bool = field(default=False, compare=False)

    @property
    def item(self) -> Type:
        return self.arguments[0]

    @property
    def is_string(self) -> bool:
        return self.kind == "seq" and self.item.kind == "char"

    @property
    def is_container(self) -> bool:
        """Whether this is a Dafny value that Python stores in a mutable object."""
        return self.kind in COLLECTIONS and not self.is_string

    @property
    def is_nat(self) -> bool:
        return Subset(None) in self.subsets


@dataclass(eq=False)
class Hole:
    filling: Type | None = None


Bindings = Mapping[str, Type]

INT, REAL, BOOL, CHAR = Type("int"), Type("real"), Type("bool"), Type("char")
NAT = Type("int", subsets=(Subset(None),))
STRING = Type("seq", (CHAR,))
NOTHING = Type("tuple")


def unknown() -> Type:
    return Type("hole", hole=Hole())


def one_or_tuple(types: list[Type]) -> Type:
    return types[0] if len(types) == 1 else Type("tuple", tuple(types))


def head(type_: Type) -> Type:
    """The type with its outermost holes followed."""
    while type_.hole and type_.hole.filling:
        type_ = type_.hole.filling
    return type_


def settled(type_: Type) -> Type:
    """With no holes and no constraints. What nothing decides is `int`, as literals are."""
    type_ = head(type_)
    if type_.hole:
        return INT
    arguments = tuple(map(settled, type_.arguments))
    return Type(type_.kind, arguments, type_.size, type_.name, type_.declaration)


def unify(first: Type, second: Type) -> None:
    first, second = head(first), head(second)
    if second.hole:
        first, second = second, first
    if first.hole:
        if first.hole is not second.hole:
            if _occurs(first.hole, second):
                raise UnsupportedError("a type that contains itself")
            first.hole.filling = second
        return
    if _outline(first) != _outline(second):
        raise UnsupportedError(f"a {first.kind} where a {second.kind} was inferred")
    for one, other in zip(first.arguments, second.arguments, strict=True):
        unify(one, other)


def _outline(type_: Type) -> tuple[object, ...]:
    return type_.kind, len(type_.arguments), type_.size, type_.name, type_.declaration


def _occurs(hole: Hole, type_: Type) -> bool:
    type_ = head(type_)
    return type_.hole is hole or any(_occurs(hole, argument) for argument in type_.arguments)
