"""`argparse`. Arguments are known by their destination, whichever parser they were added to."""

from __future__ import annotations

from .. import calls, heap, outside, results, sequences
from ..library import Call
from ..registry import methods, refines
from ..values import ARGUMENT, BOOL, INT, LIST, NONE, STR, Arguments, Atom, Value

_CONTAINER, _NAMESPACE = "argparse._ActionsContainer", "argparse.Namespace"
_FLAGS: dict[str, Atom] = {
    "store_true": BOOL,
    "store_false": BOOL,
    "count": INT,
    "help": NONE,
    "version": NONE,
}


@refines(_CONTAINER, "add_argument")
def _add(call: Call) -> Value:
    m, spellings = call.m, [value.text for value in call.rest.every()]
    action = call["action"].text if "action" in call.given else "store"
    if call["action"].is_all("Named") and "argparse.BooleanOptionalAction" in str(
        call["action"].only
    ):
        action = "store_true"
    if (
        None in spellings
        or not spellings
        or action is None
        or ("dest" in call.given and not call["dest"].text)
    ):
        return call.refuse("with a computed name or an action of its own")
    names = sorted(filter(None, spellings), key=lambda name: not name.startswith("--"))
    destination = call["dest"].text or names[0].lstrip("-").replace("-", "_")
    if not names[0].startswith("-"):
        destination = names[0]
    value = m.fresh(_FLAGS[action]) if action in _FLAGS else _parsed(call)
    if "nargs" in call.given and call["nargs"].text != "?":
        value = sequences.new(m, LIST, sequences.many(m, value))
    if "const" in call.given:
        value = call["const"] if action.endswith("_const") else m.either(value, call["const"])
    if action.startswith(("append", "extend")):
        item = sequences.any_item(m, value) if action == "extend" else value
        earlier = sequences.any_item(m, call["default"])
        value = sequences.new(m, LIST, sequences.many(m, m.either(item, earlier)))
    heap.store(m, (_NAMESPACE, destination), value)
    required = not names[0].startswith("-") and "nargs" not in call.given
    if "default" in call.given or not (
        required or (action.startswith("store_") and action in _FLAGS)
    ):
        heap.store(
            m,
            (_NAMESPACE, destination),
            _converted(call, call["default"])
            if call["default"].is_all(STR.type_name)
            else call["default"],
        )
    return results.make(call)


def _parsed(call: Call) -> Value:
    m = call.m
    choices = call.get("choices")
    word = outside.source(m, ARGUMENT).narrowed([STR])
    converted = _converted(call, word)
    if choices and choices.is_all(
        "builtins.list", "builtins.tuple", "builtins.set", "builtins.dict"
    ):
        listed = sequences.any_item(m, choices)
        if listed.is_all(STR.type_name) and converted.is_all(STR.type_name):
            return listed
    return converted


def _converted(call: Call, word: Value) -> Value:
    convert = call["type"]
    return word if convert.only == NONE else calls.call_later(call.m, convert, Arguments([word]))


@refines(_CONTAINER, "set_defaults")
def _set_defaults(call: Call) -> Value:
    if call.rest.more_keywords:
        return call.refuse("with computed names")
    for name, value in call.rest.keywords.items():
        heap.store(call.m, (_NAMESPACE, name), value)
    return call.m.constant(None)


@refines("argparse.ArgumentParser", "add_subparsers")
def _add_subparsers(call: Call) -> Value:
    word = outside.source(call.m, ARGUMENT).narrowed([STR, NONE])
    heap.store(call.m, (_NAMESPACE, call["dest"].text), word)
    return call.standard()


@refines("argparse.ArgumentParser", "parse_args parse_known_args")
def _parse(call: Call) -> Value:
    if call["args"].is_any("builtins.list", "data"):
        call.m.list_assumption("the words given to `parse_args` are the caller's to choose")
    return call.standard()


@refines(_NAMESPACE, "__getattr__")
def _get(call: Call) -> Value:
    m = call.m
    value = heap.load(m, (_NAMESPACE, call.attribute))
    if m.knowledge.holds("reassigned", _NAMESPACE, call.attribute):
        return value
    if not value.shape:
        value = outside.source(m, ARGUMENT)
    return heap.pinned(m, value, (_NAMESPACE, call.attribute), call.self.term)


@methods(_NAMESPACE, "__setattr__=", None)
def _set(call: Call) -> Value:
    call.m.knowledge.note("reassigned", _NAMESPACE, call.attribute)
    heap.store(call.m, (_NAMESPACE, call.attribute), call["value"])
    return call.m.constant(None)
