"""Does to each argument what its roles in the row say."""

from __future__ import annotations

from typing import TYPE_CHECKING

from insofar.core import ir

from ..semantics import tables
from ..semantics.properties import TRUSTED, is_not_none
from ..semantics.signatures import Dotted, Role
from . import calls, entries, guards, outside, sinks, texts
from .machine import Machine
from .models import responses
from .values import DATA, NONE, Arguments, Atom, Class, Named, Obj, Value, const

if TYPE_CHECKING:
    from .library import Call

_TAKING_PARTS = (
    *("django.http.HttpResponse.write", "http.server.ResponseBody.write"),
    *("markupsafe.Markup", "django.utils.safestring.mark_safe"),
)
_FAILING_ON_FOLDERS = (
    *("builtins.open", "os.remove", "os.unlink", "flask.send_file"),
    *(f"pathlib.Path.{name}" for name in ("open", "unlink", "read_text", "read_bytes")),
    *("pathlib.Path.write_text", "pathlib.Path.write_bytes"),
    "werkzeug.datastructures.FileStorage.save",
)
_OTHER_READERS = {("html", name): "html-part" for name in _TAKING_PARTS} | {
    ("path", name): "file" for name in _FAILING_ON_FOLDERS
}
# These only print their arguments, so they call no method but the special ones.
_ONLY_PRINTING = ("builtins.", "logging.", "pprint.")


def apply_all(call: Call, handled: tuple[str, ...]) -> None:
    m, entry = call.m, call.entry
    name = entry.name.removeprefix("builtins.")
    if entry.breaks:
        m.check(entry.breaks, f"`{name}` is never reached", ir.FALSE)
    if entry.assumes:
        m.list_assumption(entry.assumes)
    for parameter, value in call.arguments():
        if parameter in handled:
            continue
        roles = entry.roles.get(parameter, ())
        for role in roles:
            reader = _OTHER_READERS.get((role.name, entry.name))
            role = Role(reader) if reader else role
            _apply(m, role, value, f"`{parameter}` of `{name}`")
        if not any(role.name in ("inert", "hash", "oneof") for role in roles):
            hand_over(m, value, methods=not entry.name.startswith(_ONLY_PRINTING))


def hand_over(m: Machine, value: Value, *, methods: bool = True) -> None:
    """A library reads the value, and calls whatever in it is callable."""
    for atom in list(outside.reachable(m, value.shape)):
        if responses.is_response(atom):
            responses.send(m, m.exactly(atom))
        elif not methods and (isinstance(atom, Class | Named) or _is_instance(atom)):
            continue
        elif isinstance(atom, Named):
            _call_back(m, atom)
        else:
            entries.expose_atom(m, atom, DATA)


def _is_instance(atom: Atom) -> bool:
    return isinstance(atom, Obj) and atom.cls is not None


def _call_back(m: Machine, callee: Named) -> None:
    entry = tables.lookup(callee.name)
    is_data = entry is not None and entry.parameters is None
    is_type = tables.lookup_class(callee.name) and callee.name.startswith("builtins.")
    if not is_data and not is_type and (entry or not tables.lookup_class(callee.name)):
        arguments = Arguments(more=lambda: m.fresh(DATA))
        calls.call_later(m, m.exactly(callee), arguments)


def _apply(m: Machine, role: Role, value: Value, what: str) -> None:
    rule = role.rule or ""
    match role.name:
        case "inert":
            pass
        case "kept":
            outside.give_away(m, value)
        case "never":
            if not all(atom in (NONE, const(False)) for atom in value.shape):
                m.refuse(f"{what} is not modelled")
        case "trusted":
            m.check(rule, f"no untrusted input shapes {what}", is_trusted(m, value))
        case "on":
            unset = ir.negate(is_not_none(value.term)) if NONE in value.shape else ir.FALSE
            m.check(rule, f"{what} is on", ir.disjoin(unset, guards.truth(m, value)))
        case "off":
            m.check(rule, f"{what} is off", ir.negate(guards.truth(m, value)))
        case "given":
            given = is_not_none(value.term) if value.may_be_none else ir.TRUE
            m.check(rule, f"{what} is given", given)
        case "oneof":
            m.check(rule, f"{what} is a safe choice", _is_choice(m, value, role.choices))
        case _:
            sinks.check(m, role.name, value)


def is_trusted(m: Machine, value: Value) -> ir.Term:
    return m.has(texts.origin(m, [value]), TRUSTED)


def _is_choice(m: Machine, value: Value, choices: tuple[object, ...]) -> ir.Term:
    atoms: list[Atom] = [Named(c.name) if isinstance(c, Dotted) else const(c) for c in choices]
    options: list[ir.Term] = [ir.Op("==", (value.term, m.exactly(atom).term)) for atom in atoms]
    names = {choice.name for choice in choices if isinstance(choice, Dotted)}
    # An instance stands for its class, as with `RejectPolicy()`.
    return ir.disjoin(*options, ir.Bool(value.is_all(*names)))
