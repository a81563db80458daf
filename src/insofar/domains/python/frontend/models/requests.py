"""What Flask gives a view: the request's values, and the application's settings."""

from __future__ import annotations

from .. import calls, heap, mappings, outside
from ..library import Call
from ..machine import Machine
from ..registry import declares, methods, refines
from ..values import ARGUMENT, NONE, STR, Arguments, Kind, Value

_CONFIG = "flask.Config"
_GLOBALS = "flask.ctx._AppCtxGlobals"
_ANY_KEY = None


@refines("werkzeug.datastructures.MultiDict", "get")
@refines("werkzeug.datastructures.EnvironHeaders", "get")
def _get(call: Call) -> Value:
    m, convert = call.m, call["type"]
    if convert.only == NONE:
        return call.standard()
    # A conversion that fails gives the default.
    converted = m.flow.maybe(lambda: calls.call(m, convert, Arguments([m.fresh(STR)])))
    return m.either(converted or m.nothing, call["default"])


@refines(_CONFIG, "__getitem__ get")
def _setting(call: Call) -> Value:
    m, key = call.m, call["key"].text
    keys = m.knowledge.members(_CONFIG) if key is None else [key, _ANY_KEY]
    found = m.either(*(heap.load(m, (_CONFIG, each)) for each in keys))
    if not found.shape:
        # The operator supplies it.
        found = m.either(found, outside.source(m, ARGUMENT))
    return m.either(found, call.get("default") or m.nothing)


@refines(_CONFIG, "__setitem__ update from_mapping")
def _configure(call: Call) -> Value:
    m = call.m
    if value := call.get("value"):
        _set(m, call["key"], value)
    for name, value in call.rest.keywords.items():
        _set(m, m.constant(name), value)
    if call.rest.more_keywords:
        _set(m, m.fresh(STR), call.rest.more_keywords())
    if mapping := call.get("mapping"):
        _set(m, *mappings.any_item(m, mapping))
    return m.constant(None)


def _set(m: Machine, key: Value, value: Value) -> None:
    m.knowledge.add(_CONFIG, key.text)
    heap.store(m, (_CONFIG, key.text), value)


@declares("flask", "g", None)
def _globals(call: Call) -> Value:
    return call.m.fresh(Kind(_GLOBALS))


@methods(_GLOBALS, "__getattr__", None)
@methods(_GLOBALS, "get pop setdefault", "name, default=None")
def _read_global(call: Call) -> Value:
    m, name = call.m, call.attribute or call["name"].text
    if name is None:
        return call.refuse("with a computed name")
    if call.short_name == "setdefault":
        heap.store(m, (_GLOBALS, name), call["default"])
    found = m.either(heap.load(m, (_GLOBALS, name)), call.get("default") or m.nothing)
    return found


@methods(_GLOBALS, "__setattr__=", None)
def _write_global(call: Call) -> Value:
    heap.store(call.m, (_GLOBALS, call.attribute), call["value"])
    return call.m.constant(None)
