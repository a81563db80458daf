"""Values of Dafny's types, as JSON writes them and as compiled modules take them."""

from __future__ import annotations

import json
import reprlib
from fractions import Fraction
from typing import Any, TypeAlias

# A type's name, then its arguments: ["seq", ["int"]].
Shape: TypeAlias = list[Any]

_TOLERANCE = Fraction(1, 10**6)
_SHORT = reprlib.Repr()
_SHORT.maxlist = _SHORT.maxtuple = _SHORT.maxset = _SHORT.maxdict = 24
_SHORT.maxstring = _SHORT.maxother = _SHORT.maxlong = 120
short = _SHORT.repr


def convert(value: Any, shape: Shape, *, hashable: bool = False) -> Any:
    """Raises `ValueError` if the value is not one of that type."""
    kind, *inner = shape
    whole = type(value) is int or (
        type(value) is float and value.is_integer() and abs(value) < 2**53
    )
    match kind, value:
        case "bool", bool():
            return value
        case "int" | "nat", _ if whole:
            return int(value)
        case "real", int() | float() if not isinstance(value, bool):
            return Fraction(str(value))
        case "char", str() if len(value) == 1:
            return value
        case "string", str():
            return value
        case "string", list():
            return "".join(convert(each, ["char"]) for each in value)
        case "array", str() if inner == [["char"]]:
            return list(value)
        case "seq" | "array", list():
            items = [convert(each, inner[0], hashable=hashable) for each in value]
            return tuple(items) if hashable else items
        case "array2", list():
            return convert(value, ["seq", ["array", *inner]])
        case "tuple", list() if len(value) == len(inner):
            pairs = zip(value, inner, strict=True)
            return tuple(convert(each, its, hashable=hashable) for each, its in pairs)
        case "set", list():
            return frozenset(convert(each, inner[0], hashable=True) for each in value)
        case "map", dict():
            is_text = inner[0][0] in ("string", "char")
            pairs_of = [[key if is_text else json.loads(key), value[key]] for key in value]
            return convert(pairs_of, shape)
        case "map", list() if all(isinstance(each, list) and len(each) == 2 for each in value):
            return {
                convert(key, inner[0], hashable=True): convert(item, inner[1])
                for key, item in value
            }
        case "any", _:
            return value
        case "other", _:
            raise ValueError(f"a test cannot hold a value of the type {inner[0]}")
    raise ValueError(f"{short(value)} is not of the type {spelled(shape)}")


def spelled(shape: Shape) -> str:
    kind, *inner = shape
    if kind == "other":
        return str(inner[0])
    arguments = ", ".join(map(spelled, inner))
    return f"({arguments})" if kind == "tuple" else f"{kind}<{arguments}>" if inner else str(kind)


def same(got: Any, expected: Any) -> bool:
    """JSON cannot write a third, so a real need only be close."""
    if isinstance(expected, Fraction):
        return bool(abs(got - expected) <= _TOLERANCE * max(Fraction(1), abs(expected)))
    if isinstance(expected, list | tuple) and isinstance(got, list | tuple):
        return len(got) == len(expected) and all(map(same, got, expected))
    if isinstance(expected, dict) and isinstance(got, dict):
        return got.keys() == expected.keys() and all(same(got[key], expected[key]) for key in got)
    return bool(got == expected)
