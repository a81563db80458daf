"""Lists, tuples, sets and iterators.

A container's *contents* are a value whose term is a sequence and whose shape is its elements'.
A container that the program never changes has its contents for a term.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from pathlib import PurePosixPath

from ..semantics.languages import Pattern
from ..semantics.properties import EMPTY_SEQUENCE, In
from . import attributes, heap, outside, texts
from .heap import ITEMS, KEYS
from .machine import Machine
from .values import (
    BYTES,
    DICT,
    HELD,
    INT,
    ITERATOR,
    OUTSIDE,
    SEQUENCES,
    SET,
    STR,
    Atom,
    Const,
    Obj,
    Repeated,
    Value,
    tags_of,
    type_of,
    union,
)

_MAX_POSITIONS = 512
_ONE_CHARACTER = In(Pattern("(?s)."))


def empty(m: Machine) -> Value:
    return Value(m.vocabulary.literal(EMPTY_SEQUENCE), (), parts=())


def listing(m: Machine, values: Sequence[Value]) -> Value:
    """The contents that are exactly these values."""
    if not values:
        return empty(m)
    singles = []
    for value in values:
        singles.append(m.flow.fresh())
        m.relate("Single", singles[-1], value.term)
    shape = union(*(value.shape for value in values))
    return Value(texts.chain(m, singles), shape, parts=tuple(values))


def many(m: Machine, element: Value) -> Value:
    """Contents of any length, each element of which is made as this one was."""
    cell = m.site("elements")
    heap.store(m, cell, element)
    return drawn_from(m, cell)


def drawn_from(m: Machine, cell: Hashable) -> Value:
    """Contents of any length, each element of which was stored in the cell."""
    shape = m.knowledge.shape(cell)
    return some_of(m, listing(m, [Value(heap.sample(m, cell), shape)])) if shape else empty(m)


def some_of(m: Machine, contents: Value) -> Value:
    """Any of the elements, in any order, any number of times."""
    term = m.flow.fresh()
    m.relate("Subset", term, contents.term)
    return Value(term, contents.shape)


def unordered(m: Machine, contents: Value) -> Value:
    """The contents as a set holds them. Its parts tell only what is a member."""
    return Value(some_of(m, contents).term, contents.shape, parts=contents.parts)


def joined(m: Machine, *pieces: Value) -> Value:
    parts = None
    if all(piece.parts is not None for piece in pieces):
        parts = tuple(part for piece in pieces for part in piece.parts or ())
    terms = [piece.term for piece in pieces if piece.parts != ()]
    if not terms:
        return empty(m)
    if parts and len(parts) > _MAX_POSITIONS:
        parts = None
    return Value(texts.chain(m, terms), union(*(piece.shape for piece in pieces)), parts=parts)


def new(m: Machine, type_name: str, contents: Value) -> Value:
    obj = heap.allocate(m, type_name)
    m.knowledge.widen((obj, ITEMS), contents.shape)
    if heap.is_mutated(m, obj):
        if heap.is_shared(m, obj):
            heap.store(m, (obj, ITEMS), _any_element(m, contents))
        else:
            m.flow.bind((obj, ITEMS), Value(contents.term, HELD))
        return heap.reference(m, obj)
    parts = None if type_name == ITERATOR else contents.parts
    positions = parts if parts is not None and len(parts) <= _MAX_POSITIONS else None
    m.knowledge.add((obj, "length"), None if positions is None else len(positions))
    if heap.is_shared(m, obj):
        for index, part in enumerate(positions or ()):
            heap.store(m, (obj, index), part)
    return Value(contents.term, (obj,), parts=parts)


def of(m: Machine, type_name: str, *values: Value) -> Value:
    return new(m, type_name, listing(m, values))


def parts_of(m: Machine, value: Value) -> tuple[Value, ...] | None:
    """The elements, if their number is fixed. A set's come in no particular order."""
    if value.parts is not None:
        return value.parts
    if value.text is not None and len(value.text) <= _MAX_POSITIONS:
        return tuple(map(m.constant, value.text))
    objects = [atom for atom in value.shape if isinstance(atom, Obj)]
    if len(objects) != len(value.shape) or any(heap.is_mutated(m, obj) for obj in objects):
        return None
    lengths = {length for obj in objects for length in m.knowledge.members((obj, "length"))}
    length = lengths.pop() if len(lengths) == 1 and value.is_all(*SEQUENCES) else None
    if not isinstance(length, int):
        return None
    heap.share(m, value.shape)
    return tuple(
        m.either(*(heap.load(m, (obj, index)) for obj in objects)) for index in range(length)
    )


def extend(m: Machine, obj: Obj, added: Value, *, in_order: bool = True) -> None:
    """Adds contents at the end or, if not `in_order`, adds, removes and moves at will."""
    heap.mutate(m, obj)
    m.knowledge.widen((obj, ITEMS), added.shape)
    if heap.is_shared(m, obj):
        heap.store(m, (obj, ITEMS), _any_element(m, added))
    elif held := m.flow.get((obj, ITEMS)):
        whole = joined(m, Value(held.term, ()), added)
        m.flow.bind((obj, ITEMS), Value((whole if in_order else some_of(m, whole)).term, HELD))


def contents(m: Machine, value: Value) -> Value:
    """What iterating over the value yields."""
    shapes = []

    def run(case: Value) -> Value:
        found = _contents(m, case)
        shapes.append(found.shape)
        return Value(found.term, HELD, parts=found.parts)

    found = m.cases(value, lambda atom: _group(m, atom), run)
    return Value(found.term, union(*shapes), parts=found.parts)


def element(m: Machine, contents: Value) -> Value:
    heap.share(m, contents.shape)
    return _any_element(m, contents)


def any_item(m: Machine, value: Value) -> Value:
    return element(m, contents(m, value))


def read_later(m: Machine, value: Value) -> None:
    """Makes what is read of the value now cover what it may hold at any time."""
    heap.share(m, value.shape)


def may_change(m: Machine, value: Value) -> bool:
    return any(isinstance(atom, Obj) and heap.is_mutated(m, atom) for atom in value.shape)


def _any_element(m: Machine, contents: Value) -> Value:
    if not contents.shape:
        return m.nothing
    term = m.flow.fresh()
    m.relate("Element", term, contents.term)
    return m.known(term, contents.shape)


def _group(m: Machine, atom: Atom) -> Hashable:
    if isinstance(atom, Obj):
        frozen = atom.type_name in SEQUENCES - {ITERATOR} and not heap.is_mutated(m, atom)
        return "frozen" if frozen else atom
    return type_of(atom) if isinstance(atom, Const) else atom


def _contents(m: Machine, value: Value) -> Value:
    first = value.shape[0]
    if isinstance(first, Obj) and first.type_name in SEQUENCES:
        return _held(m, first, value)
    if isinstance(first, Obj) and first.type_name == DICT:
        return drawn_from(m, (first, KEYS))
    if value.is_all(*OUTSIDE):
        return value if outside.is_unchanged(m, value) else m.fresh(*value.shape)
    if value.is_all(STR.type_name):
        return _characters(m, value)
    if value.is_all(BYTES.type_name):
        return many(m, texts.derived(m, INT, value))
    if isinstance(first, Const) and not isinstance(first.value, PurePosixPath):
        return empty(m)
    return attributes.iterated(m, value)


def _held(m: Machine, obj: Obj, value: Value) -> Value:
    shape = union(*(m.knowledge.shape((atom, ITEMS)) for atom in value.shape))
    if heap.is_mutated(m, obj):
        if heap.is_shared(m, obj):
            return drawn_from(m, (obj, ITEMS))
        return Value((m.flow.get((obj, ITEMS)) or m.nothing).term, shape)
    whole = Value(value.term, shape, parts=None if value.is_any(SET) else value.parts)
    if obj.type_name != ITERATOR:
        return whole
    # An iterator yields all that it has only to its one and only reader.
    m.knowledge.add((obj, "readers"), m.site("read", obj))
    alone = len(m.knowledge.members((obj, "readers"))) == 1 and not heap.is_shared(m, obj)
    return whole if alone and obj.loop_depth == m.flow.loop_depth else some_of(m, whole)


def _characters(m: Machine, value: Value) -> Value:
    if (parts := parts_of(m, value)) is not None:
        return Value(many(m, texts.character_of(m, value)).term, (STR,) * bool(parts), parts=parts)
    for tag in tags_of(value.only) if value.only else ():
        if isinstance(tag, Repeated):
            return many(m, m.constant(tag.character))
    character = m.fresh(STR)
    m.relate("Cut", character.term, value.term)
    m.vouch(character.term, _ONE_CHARACTER)
    return many(m, character)
