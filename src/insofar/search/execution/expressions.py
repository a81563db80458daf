"""Turns an expression into a Python function of a state."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import FUNCTIONS
from insofar.search.execution import binders
from insofar.search.execution.values import (
    HEAP,
    LONGEST,
    OLD,
    OPERATORS,
    Code,
    Data,
    Map,
    Multiset,
    Reference,
    State,
    UndefinedError,
    flat_index,
    size,
)

if TYPE_CHECKING:
    from insofar.search.execution.machine import Machine

_CHARACTER = re.compile(r"\\U\{(\w+)\}|\\u(\w{4})|\\(.)|(.)", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}


def compile_expression(machine: Machine, node: Node) -> Code:
    build = _BUILDERS.get(node.kind) or binders.BUILDERS.get(node.kind)
    return build(machine, node) if build else _undefined


def literal_value(node: Node) -> Any:
    text = node.value
    if node.kind == "int":
        return int(text, 16 if text.startswith("0x") else 10)
    if node.kind == "real":
        # A power of ten with many digits would never be worked out.
        return Fraction(text) if len(text.partition("e")[2]) < 4 else None
    if node.kind not in ("char", "string"):
        return {"true": True, "false": False}.get(text)
    if text.startswith("@"):
        return tuple(text[2:-1].replace('""', '"'))
    characters = tuple(
        chr(int(wide or narrow, 16)) if wide or narrow else plain or _ESCAPES.get(escaped, escaped)
        for wide, narrow, escaped, plain in _CHARACTER.findall(text[1:-1])
    )
    return characters if node.kind == "string" else characters[0]


def _undefined(_: State) -> Any:
    raise UndefinedError


def _literal(_: Machine, node: Node) -> Code:
    value = literal_value(node)
    return lambda _: value


def _name(machine: Machine, node: Node) -> Code:
    name = node.value
    return lambda state: state[name] if name in state else machine.global_value(name, state)


def _binary(machine: Machine, node: Node) -> Code:
    left, right = machine.code(node["left"]), machine.code(node["right"])
    match node.value:
        case "&&":
            return lambda state: left(state) and right(state)
        case "||":
            return lambda state: left(state) or right(state)
        case "==>":
            return lambda state: not left(state) or right(state)
        case "<==":
            return lambda state: not right(state) or left(state)
    if (apply := OPERATORS.get(node.value)) is None:
        return _undefined
    return lambda state: apply(left(state), right(state))


def _chain(machine: Machine, node: Node) -> Code:
    first, *rest = machine.codes(node, "operand")
    links = list(zip([OPERATORS[each] for each in node.value.split()], rest, strict=True))

    def run(state: State) -> bool:
        left = first(state)
        for compare, code in links:
            right = code(state)
            if not compare(left, right):
                return False
            left = right
        return True

    return run


def _of_operand(function: Callable[[Any], Any]) -> Callable[[Machine, Node], Code]:
    def build(machine: Machine, node: Node) -> Code:
        operand = machine.code(node["operand"])
        return lambda state: function(operand(state))

    return build


def _unary(machine: Machine, node: Node) -> Code:
    negate = (lambda x: -x) if node.value == "-" else {True: False, False: True}.__getitem__
    return _of_operand(negate)(machine, node)


def _cast(machine: Machine, node: Node) -> Code:
    def convert(value: Any) -> Any:
        number = ord(value) if type(value) is str else value
        if target == "real":
            return Fraction(number)
        if target == "char":
            return chr(number)
        return int(number) if type(number) is Fraction else number

    target = node["type"].value
    return _of_operand(convert)(machine, node) if node.value == "as" else _undefined


def _display(machine: Machine, node: Node) -> Code:
    items, keys = machine.codes(node, "item"), machine.codes(node, "key")
    if node.kind == "map-display":
        pairs = list(zip(keys, items, strict=True))
        return lambda state: Map({key(state): item(state) for key, item in pairs})
    if node.kind == "tuple":
        return lambda state: Data(None, tuple(item(state) for item in items))
    make = {"": tuple, "multiset": Multiset}.get(node.value, frozenset)
    return lambda state: make([item(state) for item in items])


def _sequence(machine: Machine, node: Node) -> Code:
    length, initializer = machine.code(node["size"]), machine.code(node["initializer"])

    def run(state: State) -> Any:
        if not 0 <= (count := length(state)) <= LONGEST:
            raise UndefinedError
        return tuple(map(initializer(state), range(count)))

    return run


def _index(machine: Machine, node: Node) -> Code:
    target, indices = machine.code(node["target"]), machine.codes(node, "index")
    first = indices[0]

    def run(state: State) -> Any:
        whole = target(state)
        if type(whole) is Reference:
            if len(indices) > 1:
                return state[HEAP].cells[whole][flat_index(whole, [i(state) for i in indices])]
            whole = state[HEAP].cells[whole]
        index = first(state)
        if type(whole) is str or (type(whole) is tuple and (type(index) is not int or index < 0)):
            raise UndefinedError
        return whole[index]

    return run


def _slice(machine: Machine, node: Node) -> Code:
    target = machine.code(node["target"])
    low, high = (machine.codes(node, role) for role in ("low", "high"))

    def run(state: State) -> Any:
        whole = target(state)
        if type(whole) is Reference and len(whole.shape) == 1:
            whole = state[HEAP].cells[whole]
        start, end = low[0](state) if low else 0, high[0](state) if high else len(whole)
        if type(whole) is not tuple or not 0 <= start <= end <= len(whole):
            raise UndefinedError
        return whole[start:end]

    return run


def _update(machine: Machine, node: Node) -> Code:
    target, index, item = (machine.code(node[role]) for role in ("target", "index", "item"))

    def run(state: State) -> Any:
        whole, at, new = target(state), index(state), item(state)
        if type(whole) is not tuple:
            return (
                Map({**whole, at: new})
                if type(whole) is Map
                else Multiset(+Multiset({**whole, at: new}))
            )
        if not 0 <= at < len(whole):
            raise UndefinedError
        return (*whole[:at], new, *whole[at + 1 :])

    return run


def _member(machine: Machine, node: Node) -> Code:
    name = node.value
    if machine.is_qualifier(node["target"]):
        return lambda state: machine.global_value(name, state)
    target = machine.code(node["target"])
    return lambda state: member_of(machine, target(state), name, state)


def member_of(machine: Machine, whole: Any, name: str, state: State) -> Any:
    if type(whole) is Reference:
        if whole.owner is None:
            return whole.shape[int(name.removeprefix("Length") or 0)]
        if name in (fields := state[HEAP].cells[whole]):
            return fields[name]
        return machine.declared_value(name, state, whole, whole.owner)
    if type(whole) is Map:
        items = (Data(None, item) for item in whole.items())
        return frozenset({"Keys": whole, "Values": whole.values(), "Items": items}[name])
    if name == "Floor":
        return math.floor(whole)
    if whole.variant is None:
        for position in name.split("."):
            whole = whole.fields[int(position)]
        return whole
    if name.endswith("?") and not machine.declarations.find(name, None, *FUNCTIONS):
        return whole.variant.value == name[:-1]
    for field, value in zip(whole.variant.children, whole.fields, strict=False):
        if field.value == name:
            return value
    return machine.declared_value(name, state, whole, machine.declarations.home(whole.variant))


def _datatype_update(machine: Machine, node: Node) -> Code:
    target = machine.code(node["target"])
    changes = {each.value: machine.code(each["operand"]) for each in node.all("argument")}

    def run(state: State) -> Data:
        old = target(state)
        pairs = zip(old.variant.all("parameter"), old.fields, strict=True)
        fields = (changes[f.value](state) if f.value in changes else value for f, value in pairs)
        return Data(old.variant, tuple(fields))

    return run


def _call(machine: Machine, node: Node) -> Code:
    callee, arguments = machine.code(node["callee"]), machine.codes(node, "argument")
    return lambda state: callee(state)(*[argument(state) for argument in arguments])


def _builtin(machine: Machine, node: Node) -> Code:
    items = machine.codes(node, "item")

    def references(state: State) -> Sequence[Reference]:
        values = [item(state) for item in items]
        return [each for v in values for each in ([v] if type(v) is Reference else v)]

    if node.has("@"):
        return _undefined
    if node.value == "old":
        return lambda state: items[0]({**state, HEAP: state[OLD]})
    if node.value == "fresh":
        return lambda state: not any(each in state[OLD].cells for each in references(state))
    if node.value == "unchanged":
        return lambda s: all(s[OLD].cells[each] == s[HEAP].cells[each] for each in references(s))
    return lambda _: True


def _conditional(machine: Machine, node: Node) -> Code:
    guard, then, otherwise = (machine.code(node[role]) for role in ("guard", "then", "else"))

    def run(state: State) -> Any:
        if type(holds := guard(state)) is not bool:
            raise UndefinedError
        return then(state) if holds else otherwise(state)

    return run


_BUILDERS: dict[str, Callable[[Machine, Node], Code]] = {
    **dict.fromkeys(("int", "real", "char", "string", "bool", "null"), _literal),
    **dict.fromkeys(("seq-display", "set-display", "map-display", "tuple"), _display),
    "name": _name,
    "this": _name,
    "paren": lambda machine, node: machine.code(terms.bare(node)),
    "statement-expression": lambda machine, node: machine.code(node["body"]),
    "binary": _binary,
    "chain": _chain,
    "unary": _unary,
    "size": _of_operand(size),
    "multiset-of": _of_operand(lambda items: Multiset(iter(items))),
    "cast": _cast,
    "seq-init": _sequence,
    "index": _index,
    "slice": _slice,
    "update": _update,
    "member": _member,
    "datatype-update": _datatype_update,
    "call": _call,
    "builtin": _builtin,
    "conditional": _conditional,
}
