"""Reads the user's tests, and checks them against the methods' types."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from insofar.core.domain import InputError
from insofar.core.syntax import Node
from insofar.engine.synthesis.inside.values import Shape, convert
from insofar.search.bodies import Routine, Specification

MOST_TESTS = 10_000

_FORM = 'a list such as [{"args": [1, 2], "expected": 3}]'
_ARITY = dict.fromkeys(("int", "nat", "bool", "real", "char", "string"), 0)
_ARITY |= {"seq": 1, "array": 1, "array2": 1, "set": 1, "map": 2}


def parse_tests(text: str) -> object:
    """A JSON list, or one JSON object on each line. Raises `InputError`."""
    try:
        if text.lstrip().startswith("{"):
            decoder, tests, rest = json.JSONDecoder(object_pairs_hook=_once), [], text.lstrip()
            while rest:
                test, end = decoder.raw_decode(text, len(text) - len(rest))
                tests.append(test)
                rest = text[end:].lstrip()
            return tests
        return json.loads(text, object_pairs_hook=_once)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"is not JSON ({where}: {error.msg}); write {_FORM}") from error
    except ValueError as error:
        raise InputError(f"cannot be read: {str(error).partition(';')[0]}") from error
    except RecursionError as error:
        raise InputError("is nested too deeply") from error


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"an object has the key {max(keys, key=keys.count)!r} twice")
    return found


def checked_tests(tests: object, specification: Specification) -> list[dict[str, Any]]:
    """Each with its `number` and its `method`. Raises `InputError`."""
    if not isinstance(tests, list | tuple) or not tests:
        raise InputError(f"holds no tests; write {_FORM}")
    if len(tests) > MOST_TESTS:
        raise InputError(f"holds more than {MOST_TESTS:,} tests")
    methods = {each.name: signature(specification, each) for each in specification.goals}
    checked = []
    for number, test in enumerate(tests, 1):
        try:
            checked.append({"number": number, **_checked(json.loads(json.dumps(test)), methods)})
        except (ValueError, TypeError) as error:
            raise InputError(f"test {number}: {error}") from error
    return checked


def _checked(test: object, methods: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    if (
        not isinstance(test, dict)
        or not isinstance(test.get("args"), list)
        or "expected" not in test
    ):
        raise ValueError('it needs "args", a list, and "expected"')
    if "method" not in test and len(methods) > 1:
        raise ValueError(f'it needs "method", one of {", ".join(methods)}')
    name = test.get("method", next(iter(methods)))
    if not isinstance(name, str) or name not in methods:
        raise ValueError(f"{name!r} is not a method to write; there are {', '.join(methods)}")
    parameters = methods[name]["parameters"]
    if len(test["args"]) != len(parameters):
        raise ValueError(
            f'"args" has {len(test["args"])} items, and {name} takes {len(parameters)}'
        )
    for value, shape in zip(
        (*test["args"], test["expected"]), (*parameters, methods[name]["result"]), strict=True
    ):
        convert(value, shape)
    return {"method": name, "args": test["args"], "expected": test["expected"]}


def signature(specification: Specification, method: Routine) -> dict[str, Any]:
    """`changes` is the place of the array that a method with no result is tested on."""
    generic = [each.value for each in method.node.all("type_parameter")]

    def shapes(role: str) -> list[Shape]:
        real = (each for each in method.node.all(role) if not each.has("ghost"))
        return [_shape(each["type"], specification.types, generic) for each in real]

    parameters, results = shapes("parameter"), shapes("result")
    names = [each.value for each in method.node.all("parameter") if not each.has("ghost")]
    modified = [each.text for each in method.node.clauses("modifies") if each.text in names]
    changes = names.index(modified[0]) if modified and not results else None
    results = results if changes is None else [parameters[changes]]
    result = results[0] if len(results) == 1 else ["tuple", *results]
    return {"parameters": parameters, "result": result, "changes": changes}


def _shape(written: Node, named: Mapping[str, Node], generic: Sequence[str]) -> Shape:
    name = written.value
    if name in generic:
        return ["any"]
    if name in named and not written.children:
        others = {each: node for each, node in named.items() if each != name}
        return _shape(named[name], others, generic)
    inner = [_shape(each, named, generic) for each in written.all("argument")]
    if written.kind == "tuple-type":
        return inner[0] if len(inner) == 1 else ["tuple", *inner]
    if written.kind != "type-name" or _ARITY.get(name) != len(inner):
        return ["other", written.text]
    return ["string"] if [name, *inner] == ["seq", ["char"]] else [name, *inner]
