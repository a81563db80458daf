"""A program's classes are real classes whose methods are all evaluated."""

from __future__ import annotations

import ast
import enum
import re
import types
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from insofar.domains.python.witness.evaluator.machine import Machine
from insofar.domains.python.witness.evaluator.values import (
    Function,
    GiveUp,
    Keywords,
    Model,
    Simulated,
    Value,
    is_special,
)

# Python calls other special methods with its own internals, or at times of its own choosing.
_SPECIAL_METHODS = frozenset(
    f"__{name}__"
    for name in """init post_init call str repr format eq ne lt le gt ge hash bool len iter next
    contains getitem setitem delitem enter exit aenter aexit add radd iadd sub mul truediv mod
    neg or and fspath""".split()  # noqa: SIM905
)
_DESCRIPTIVE = frozenset({"__doc__", "__slots__", "__tablename__", "__version__"})
_REAL_BASES = (object, str, int, list, dict, set, ast.NodeVisitor, ast.NodeTransformer)
_ENUMS = (enum.Enum, enum.IntEnum, enum.StrEnum)
_METHODS = (Function, classmethod, staticmethod, property)
FIELDS = "__fields__"
PYDANTIC = "pydantic.BaseModel"


class Marker(Simulated):
    """A base class that adds no behaviour, such as `ABC`, or only fields, as `NamedTuple` does."""

    def __init__(self, name: str, has_fields: bool = False) -> None:
        self.name = name
        self.has_fields = has_fields

    def __getitem__(self, _parameters: Value) -> Value:
        return self


@dataclass(eq=False)
class Factory:
    """The default of a field, made anew for each instance."""

    make: Value


def make_class(
    machine: Machine, node: ast.ClassDef, bases: Sequence[Value], body: Keywords
) -> Value:
    markers = [base for base in bases if isinstance(base, Marker)]
    real = tuple(base for base in bases if not isinstance(base, Marker))
    body = {name: value for name, value in body.items() if name not in _DESCRIPTIVE}
    if not all(_may_extend(machine, base) for base in real) or not _is_plain(body, real):
        return machine.unknown
    has_fields = any(marker.has_fields for marker in markers) or any(
        PYDANTIC in getattr(base, "__markers__", ()) for base in real
    )
    is_configured = body.keys() & {"Config", "model_config"}
    if has_fields and (is_configured or any(value is machine.unknown for value in body.values())):
        return machine.unknown

    def fill(namespace: dict[str, Value]) -> None:
        for name, value in body.items():
            namespace[name] = value

    machine.budget.spend(20)
    kind: Value = types.new_class(node.name, real, exec_body=fill)
    machine.classes.add(kind)
    for value in body.values():
        method = getattr(value, "__func__", None) or getattr(value, "fget", None) or value
        if isinstance(method, Function):
            method.owner = kind
    own = {
        statement.target.id: statement.annotation
        for statement in node.body
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
    }
    setattr(kind, FIELDS, getattr(kind, FIELDS, {}) | own)
    kind.__markers__ = (*getattr(kind, "__markers__", ()), *(each.name for each in markers))
    if has_fields:
        add_fields(machine, kind, is_tuple=any("NamedTuple" in each.name for each in markers))
    return kind


def type_name(annotation: ast.expr | None) -> str:
    """The class that an annotation names, whether or not it also allows None."""
    text = ast.unparse(annotation) if annotation else "str"
    text = re.sub(r"^(?:typing\.)?Optional\[(.*)\]$| \| None$", r"\1", text)
    return text if "[" in text else text.rpartition(".")[2]


def _may_extend(machine: Machine, base: Value) -> bool:
    return isinstance(base, type) and (
        base in machine.classes or base in _REAL_BASES + _ENUMS or issubclass(base, BaseException)
    )


def _is_plain(body: Mapping[str, Value], bases: Sequence[type]) -> bool:
    is_enum = any(issubclass(base, enum.Enum) for base in bases)
    return all(
        name in _SPECIAL_METHODS and isinstance(value, Function)
        if is_special(name)
        else not (is_enum and name.startswith("_") and name.endswith("_"))
        and not (name.startswith(("visit", "generic_visit")) and not isinstance(value, _METHODS))
        for name, value in body.items()
    )


def add_fields(machine: Machine, kind: Value, is_tuple: bool = False) -> Value:
    """What `dataclass` does, without compiling anything."""
    if kind is machine.unknown:
        return kind
    if not (isinstance(kind, type) and kind in machine.classes):
        raise GiveUp("fields on a class that is not the program's")
    declared = {name: type_name(each) for name, each in getattr(kind, FIELDS).items()}
    if any(re.search(r"\b(KW_ONLY|InitVar)\b", each) for each in declared.values()):
        return machine.unknown
    names = tuple(name for name, each in declared.items() if "ClassVar" not in each)
    validates = PYDANTIC in getattr(kind, "__markers__", ())

    def initialise(instance: Value, /, *given: Value, **named: Value) -> None:
        values = dict(zip(names, given, strict=False)) | named
        if len(values) != len(given) + len(named) or not values.keys() <= set(names):
            raise TypeError("unexpected arguments")
        for name in names:
            if name not in values and not hasattr(kind, name):
                raise TypeError(f"missing argument {name!r}")
            value = values[name] if name in values else getattr(kind, name)
            # Pydantic would convert or refuse anything but a value of just the declared type.
            if validates and name in values and type(value).__name__ != declared[name]:
                raise GiveUp("a field that is validated")
            state: Value = vars(instance)
            state[name] = machine.call(value.make, []) if isinstance(value, Factory) else value
        if hasattr(instance, "__post_init__"):
            instance.__post_init__()

    def contents(instance: Value) -> list[Value]:
        values = [vars(instance)[name] for name in names]
        machine.budget.spend(machine.budget.weigh(values))
        return values

    def show(instance: Value) -> str:
        fields = (f"{n}={value!r}" for n, value in zip(names, contents(instance), strict=True))
        return f"{kind.__name__}({', '.join(fields)})"

    methods: Keywords = {
        "__init__": initialise,
        "__repr__": show,
        "__eq__": lambda one, other: type(other) is kind and contents(one) == contents(other),
        "__hash__": lambda instance: hash(tuple(contents(instance))),
        "__match_args__": names,
    }
    if is_tuple:
        methods["__iter__"] = lambda instance: iter(contents(instance))
        methods["__getitem__"] = lambda instance, index: contents(instance)[index]
        methods["__len__"] = lambda _: len(names)
    for name in methods.keys() - vars(kind).keys():
        setattr(kind, name, methods[name])
    return kind


class Super(Simulated):
    def __init__(self, machine: Machine, owner: type, instance: Value) -> None:
        self.machine = machine
        self.owner = owner
        self.instance = instance

    def attribute(self, name: str) -> Value:
        instance = self.instance
        lineage = (instance if isinstance(instance, type) else type(instance)).__mro__
        later = lineage[lineage.index(self.owner) + 1 :]
        owner = next((kind for kind in later if name in vars(kind)), None)
        if owner is None:
            self.refuse()
        if isinstance(vars(owner)[name], _METHODS) and owner in self.machine.classes:
            return getattr(super(self.owner, instance), name)
        if name == "__init__" or (owner is ast.NodeVisitor and "visit" in name):
            return Model(self._call_real, vars(owner)[name])
        return self.refuse()

    def _call_real(self, method: Value, /, *given: Value, **named: Value) -> Value:
        self.machine.budget.weigh([given, named])
        return method(self.instance, *given, **named)
