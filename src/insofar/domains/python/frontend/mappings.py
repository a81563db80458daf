"""Dictionaries. Each constant key has a slot, until a computed key is written."""

from __future__ import annotations

from collections.abc import Hashable

from . import attributes, calls, heap, outside, sequences
from .heap import KEYS, VALUES
from .machine import Machine
from .values import DICT, HELD, INSTANCE, OUTSIDE, TUPLE, Arguments, Const, Obj, Value


def new(m: Machine) -> Value:
    return heap.reference(m, heap.allocate(m, DICT))


def of(m: Machine, items: dict[str, Value]) -> Value:
    made = new(m)
    for key, value in items.items():
        fill(m, heap.only_object(made), m.constant(key), value)
    return made


def fill(m: Machine, obj: Obj, key: Value, value: Value) -> None:
    """Writes an item that the dictionary has from the start."""
    if not key.constant:
        heap.mutate(m, obj)
    _write(m, obj, key, value)


def put(m: Machine, obj: Obj, key: Value, value: Value) -> None:
    heap.mutate(m, obj)
    _write(m, obj, key, value)


def get(m: Machine, obj: Obj, key: Value) -> Value:
    if key.constant and not m.knowledge.holds("computed keys", obj):
        return heap.get_slot(m, obj, _slot(key.constant))
    return heap.load(m, (obj, VALUES))


def fixed_keys(m: Machine, value: Value) -> tuple[Const, ...] | None:
    """The keys of a dictionary that surely has just these."""
    obj = value.only
    if not isinstance(obj, Obj) or obj.type_name != DICT or heap.is_mutated(m, obj):
        return None
    return tuple(key for key in m.knowledge.members((obj, KEYS, "all")) if isinstance(key, Const))


def any_item(m: Machine, source: Value) -> tuple[Value, Value]:
    """Any key and any value of a mapping, or of a sequence of pairs."""

    def run(case: Value) -> Value:
        first = case.shape[0]
        if isinstance(first, Obj) and first.type_name == DICT:
            key, value = heap.load(m, (first, KEYS)), heap.load(m, (first, VALUES))
        elif case.is_all(*OUTSIDE):
            key, value = outside.piece(m, case), outside.piece(m, case)
        elif case.is_all(INSTANCE) and attributes.has(m, case, "keys"):
            key = sequences.any_item(m, calls.call_method(m, case, "keys", Arguments()))
            value = calls.call_later(m, attributes.method(m, case, "__getitem__"), Arguments([key]))
        else:
            has_items = attributes.has(m, case, "items") and not case.is_all(INSTANCE)
            pairs = calls.call_method(m, case, "items", Arguments()) if has_items else case
            key, value = unpack(m, sequences.any_item(m, pairs), 2)
        return Value(m.flow.fresh(), HELD, parts=(key, value))

    parts = m.cases(source, lambda atom: atom, run).parts
    return (parts[0], parts[1]) if parts else (m.nothing, m.nothing)


def update(m: Machine, obj: Obj, source: Value, *, initial: bool = False) -> None:
    keys = fixed_keys(m, source)
    if keys is None:
        heap.mutate(m, obj)
        m.knowledge.note("computed keys", obj)
        _write(m, obj, *any_item(m, source))
        return
    for key in map(m.exactly, keys):
        (fill if initial else put)(m, obj, key, get(m, heap.only_object(source), key))


def pairs(m: Machine, key: Value, value: Value) -> Value:
    """Contents made of such pairs."""
    if not key.shape or not value.shape:
        return sequences.empty(m)
    return sequences.many(m, sequences.of(m, TUPLE, key, value))


def unpack(m: Machine, value: Value, count: int) -> list[Value]:
    parts = None if value.is_any("builtins.set") else sequences.parts_of(m, value)
    if parts is not None and len(parts) == count:
        return list(parts)
    contents = sequences.contents(m, value)
    if contents.parts is not None and len(contents.parts) == count:
        return list(contents.parts)
    return [sequences.element(m, contents) for _ in range(count)]


def _write(m: Machine, obj: Obj, key: Value, value: Value) -> None:
    if not key.shape or not value.shape:
        return
    heap.store(m, (obj, KEYS), key)
    heap.store(m, (obj, VALUES), value)
    if key.constant:
        m.knowledge.add((obj, KEYS, "all"), key.constant)
        heap.set_slot(m, obj, _slot(key.constant), value)
    else:
        m.knowledge.note("computed keys", obj)


def _slot(key: Const) -> Hashable:
    return ("key", key.value)
