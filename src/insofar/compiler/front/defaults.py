"""The value of a variable or an array's cell that the code gave none: any that its type allows."""

from __future__ import annotations

from fractions import Fraction

from insofar.compiler.errors import UnsupportedError
from insofar.compiler.front.program import Program
from insofar.compiler.front.routines import Translator
from insofar.compiler.terms import Instance, Term
from insofar.compiler.types import COLLECTIONS, Type, settled

_PLAIN = {"int": 0, "bv": 0, "real": Fraction(0), "bool": False, "char": "D"}


def default_value(program: Program, declared: Type | None, type_: Type) -> Term:
    """`declared` is None where the constraints on the type are not known."""
    if declared is None or settled(declared) != type_:
        if any(each.node.get("witness") for each in program.declarations.values()):
            raise UnsupportedError("a variable with no value, whose type may need a witness")
        declared = type_
    if (value := _default(program, declared, frozenset())) is None:
        raise UnsupportedError(f"a {type_.kind} with no value")
    return value


def _default(program: Program, declared: Type, inside: frozenset[Type]) -> Term | None:
    type_ = settled(declared)
    if (witness := _witness(program, declared)) is not None:
        return witness
    if type_.kind in COLLECTIONS:
        return Term(type_.kind, type_)
    if type_.kind == "array" and not declared.nullable:
        return Term("seq", type_)
    if type_.kind not in ("tuple", "datatype"):
        return Term("literal", type_, data=_PLAIN.get(type_.kind))
    if type_ in inside:
        return None
    for variant in program.variants(type_.declaration) if type_.declaration else [None]:
        fields = program.fields(variant, declared).values() if variant else declared.arguments
        values = [_default(program, each, inside | {type_}) for each in fields]
        if all(values):
            return Term(
                "construct" if variant else "tuple", type_, [*filter(None, values)], variant
            )
    return None


def _witness(program: Program, declared: Type) -> Term | None:
    """Dafny has made sure that a type with a ghost witness, or none, is given a value first."""
    for subset in reversed(declared.subsets):
        node = subset.declaration and subset.declaration.node
        if node and (witness := node.get("witness")):
            if subset is not declared.subsets[-1]:
                raise UnsupportedError(f"the witness of `{node.value}`, for a narrower type")
            if witness.kind == "wildcard" or node.has("ghost"):
                return None
            assert subset.declaration
            instance = Instance(subset.declaration, tuple(map(settled, subset.arguments)))
            translator = Translator(program, instance, specification=False)
            return translator.closed(witness, {}, settled(declared))
    return None
