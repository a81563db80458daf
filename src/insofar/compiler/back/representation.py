"""How the values of each type are stored, named in hints, checked and copied."""

from __future__ import annotations

from collections.abc import Callable

from insofar.compiler.back.module import Module, identifier
from insofar.compiler.errors import UnsupportedError
from insofar.compiler.front.program import Program, type_parameters
from insofar.compiler.types import Declaration, Subset, Type

_SCALARS = {"int": "int", "bv": "int", "bool": "bool", "char": "str", "real": "Fraction"}
_MADE = {"seq": "list", "set": "set", "multiset": "Counter", "map": "dict"}
_ACCEPTED = {"seq": "Sequence", "set": "Set", "multiset": "Counter", "map": "Mapping"}
_FROZEN = {"set": "frozenset", "multiset": "Mapping", "map": "Mapping"}


def attribute(field: str) -> str:
    return identifier(field, lambda name: name == "self")


class Representation:
    """`constraint` names the function that tests a subset type, or gives None if none can."""

    def __init__(
        self, program: Program, module: Module, constraint: Callable[[Subset], str | None]
    ) -> None:
        self._program, self._module, self._constraint = program, module, constraint
        self.classes: dict[Declaration, str] = {}
        for declaration in program.declarations.values():
            if declaration.node.kind == "datatype":
                self._name_classes(declaration)

    def exported(self) -> list[str]:
        return list(dict.fromkeys(self.classes.values()))

    def hint(self, type_: Type, *, accepted: bool = False, frozen: bool = False) -> str:
        if type_.is_string or type_.kind in _SCALARS:
            return _SCALARS.get(type_.kind, "str")
        inner = [
            self.hint(
                each,
                accepted=accepted and type_.kind != "array",
                frozen=frozen or (type_.kind in _FROZEN and position == 0),
            )
            for position, each in enumerate(type_.arguments)
        ]
        match type_.kind:
            case "datatype" if type_.declaration:
                return self.classes[type_.declaration]
            case "array":
                return (
                    "list[" * type_.size + inner[0] + "]" * type_.size + " | None" * type_.nullable
                )
            case "tuple":
                return f"tuple[{', '.join(inner) or '()'}]"
            case "arrow":
                return f"Callable[[{', '.join(inner[:-1])}], {inner[-1]}]"
            case "seq" if frozen:
                return f"tuple[{inner[0]}, ...]"
            case "multiset" if frozen:
                return f"Mapping[{inner[0]}, int]"
            case kind if kind in _MADE:
                names = _FROZEN if frozen else _ACCEPTED if accepted else _MADE
                return f"{names[kind]}[{', '.join(inner)}]"
        return "Any"

    def holds_containers(self, type_: Type) -> bool:
        return any(part.is_container or part.kind == "arrow" for part in self._program.parts(type_))

    def converter(self, type_: Type, *, checked: bool) -> str:
        """Code for a function that copies such a value, after checking it if asked to."""
        if not checked and not self.holds_containers(type_):
            return "_any"
        if type_.kind == "datatype":
            base = self._datatype_converter(type_, checked)
        elif type_.is_string and not type_.item.subsets:
            base = "_string"
        elif type_.is_string:
            item = self.converter(type_.item, checked=True)
            base = f"_where(_string, lambda text: all(map({item}, text)), 'string')"
        else:
            base = self._plain_converter(type_, checked)
        for subset in type_.subsets if checked else ():
            if subset.declaration and (test := self._constraint(subset)):
                base = f"_where({base}, {test}, {subset.declaration.name!r})"
        return base

    def copied(self, code: str, type_: Type) -> str:
        """A value that shares no container with `code`, which may be in its frozen form."""
        if not self.holds_containers(type_):
            return code
        if type_.kind in _MADE and not any(map(self.holds_containers, type_.arguments)):
            return f"{_MADE[type_.kind]}({code})"
        return f"{self.converter(type_, checked=False)}({code})"

    def frozen(self, code: str, type_: Type) -> str:
        self.need_equality(type_)
        if not self.needs_freezing(type_):
            return code
        is_flat = type_.kind == "seq" and not self.needs_freezing(type_.item)
        return (
            f"{'tuple' if is_flat else 'frozenset' if type_.kind == 'set' else '_frozen'}({code})"
        )

    def thawed(self, code: str, type_: Type) -> str:
        return self.copied(code, type_) if self.needs_freezing(type_) else code

    def needs_freezing(self, type_: Type) -> bool:
        return type_.is_container or (
            type_.kind == "tuple" and any(map(self.needs_freezing, type_.arguments))
        )

    def need_equality(self, type_: Type) -> None:
        """Refuses a type on which Python's `==` is not Dafny's."""
        for part in self._program.parts(type_):
            if part.kind in ("array", "arrow"):
                raise UnsupportedError(f"comparing values that hold an {part.kind}")
            if part.declaration and any(
                parameter.has("ghost")
                for variant in self._program.variants(part.declaration)
                for parameter in variant.node.all("parameter")
            ):
                raise UnsupportedError("comparing values that have ghost fields")

    def _plain_converter(self, type_: Type, checked: bool) -> str:
        inner = [self.converter(each, checked=checked) for each in type_.arguments]
        match type_.kind:
            case "int":
                return "_nat" if type_.is_nat else "_int"
            case "bool" | "char" | "real":
                return f"_{type_.kind}"
            case "bv":
                return f"_bits({type_.size})"
            case "array":
                array = f"_array({inner[0]}{f', {type_.size}' * (type_.size > 1)})"
                return f"_nullable({array})" if type_.nullable or not checked else array
            case "arrow":
                # What the caller gives is checked: a callback's result, a closure's arguments.
                inputs = [
                    self.converter(each, checked=not checked) for each in type_.arguments[:-1]
                ]
                return f"_function({', '.join([*inputs, inner[-1]])})"
            case "seq" | "set" | "multiset" | "map" | "tuple":
                return f"_{type_.kind}({', '.join(inner)})"
        return "_any"

    def _datatype_converter(self, type_: Type, checked: bool) -> str:
        assert type_.declaration
        datatype = type_.declaration

        def write(name: str) -> str:
            lines = [f"def {name}(_value: Any) -> {self.classes[datatype]}:"]
            for variant in self._program.variants(datatype):
                fields = ", ".join(
                    f"{self.converter(field, checked=checked)}(_value.{attribute(key)})"
                    for key, field in self._program.fields(variant, type_).items()
                )
                lines.append(f"    if type(_value) is {self.classes[variant]}:")
                lines.append(f"        return {self.classes[variant]}({fields})")
            return "\n".join([*lines, f"    raise _mismatch(_value, {datatype.node.value!r})"])

        arguments = tuple(self.converter(each, checked=checked) for each in type_.arguments)
        key = (type_, arguments, checked)
        return self._module.define(key, f"_{'as' if checked else 'copy'}_{datatype.name}", write)

    def _name_classes(self, datatype: Declaration) -> None:
        variants = self._program.variants(datatype)
        is_record = [each.node.value for each in variants] == [datatype.node.value]
        base = "_Datatype"
        if not is_record:
            base = self.classes[datatype] = self._module.define(
                datatype,
                datatype.name,
                lambda name: f"class {name}(_Datatype):\n    __slots__ = ()",
            )
        for variant in variants:
            self.classes[variant] = self._name_variant(variant, base)
        if is_record:
            self.classes[datatype] = self.classes[variants[0]]

    def _name_variant(self, variant: Declaration, base: str) -> str:
        def write(name: str) -> str:
            assert variant.owner
            generic = tuple(Type("parameter", name=each) for each in type_parameters(variant))
            fields = self._program.fields(variant, Type("datatype", generic))
            hints = {attribute(field): self.hint(type_) for field, type_ in fields.items()}
            if len(hints) < len(fields):
                raise UnsupportedError(f"the names of the fields of `{variant.name}`")
            lines = [f"class {name}({base}):", f"    __slots__ = __match_args__ = {tuple(hints)!r}"]
            if hints:
                parameters = ", ".join(f"{field}: {hint}" for field, hint in hints.items())
                lines.append(f"\n    def __init__(self, {parameters}) -> None:")
                lines += [f"        self.{field} = {field}" for field in hints]
            return "\n".join(lines)

        wanted = f"{variant.module}.{variant.node.value}".lstrip(".")
        is_taken = self._module.is_global(wanted) and base != "_Datatype"
        return self._module.define(variant, variant.name if is_taken else wanted, write)
