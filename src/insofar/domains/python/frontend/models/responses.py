"""Web responses. A body is judged as it leaves, by the content type that it then has."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from insofar.core import ir

from ...semantics import tables
from .. import guards, heap, mappings, roles, sequences, sinks
from ..machine import Machine
from ..registry import methods, refines
from ..values import (
    BYTES,
    DICT,
    INT,
    ITERATOR,
    LIST,
    MARKUP,
    NONE,
    OUTSIDE,
    STR,
    TUPLE,
    UNKNOWN,
    Atom,
    Const,
    Obj,
    Value,
    type_of,
)

if TYPE_CHECKING:
    from ..library import Call

_FLASK, _WERKZEUG = "flask.Response", "werkzeug.wrappers.Response"
_DJANGO, _STARLETTE = "django.http.HttpResponse", "starlette.responses.Response"
_RESPONSES = (_FLASK, _WERKZEUG, _DJANGO, _STARLETTE)
_HEADERS = {_STARLETTE: "starlette.datastructures.MutableHeaders"}
_WERKZEUG_HEADERS = "werkzeug.datastructures.Headers"
_TEXT = (STR.type_name, BYTES.type_name, MARKUP.type_name, UNKNOWN.type_name, ITERATOR, *OUTSIDE)
_RENDERED = ("html", "xml", "svg", "unknown", "*", "multipart")


def is_response(atom: Atom) -> bool:
    return isinstance(atom, Obj) and atom.type_name in _RESPONSES


def send(m: Machine, response: Value) -> None:
    obj = heap.only_object(response)
    content_type, body = (heap.get_slot(m, obj, slot) for slot in ("type", "body"))
    if any("script" in str(atom.value) for atom in content_type.shape if isinstance(atom, Const)):
        sinks.require(m, "html", roles.is_trusted(m, body))
    if may_be_rendered(content_type):
        sinks.read(m, body, "html")


def looks_like_a_page(value: Value) -> bool:
    view = value.view
    pieces = view.detail if view and view.operation == "pieces" else ()
    return isinstance(pieces, tuple) and any(re.search(r"</?\w", p.text or "") for p in pieces)


def may_be_rendered(content_type: Value) -> bool:
    def is_inert(atom: Atom) -> bool:
        text = atom.value if isinstance(atom, Const) else None
        return (
            isinstance(text, str) and "/" in text and not any(w in text.lower() for w in _RENDERED)
        )

    return not all(map(is_inert, content_type.shape))


def new(m: Machine, type_name: str, body: Value, content_type: Value | None = None) -> Value:
    if content_type is None or content_type.only == NONE:
        content_type = m.constant("text/html")
    return heap.record(m, type_name, body=body, type=content_type)


def from_view(m: Machine, result: Value) -> Value:
    """The response that Flask makes of what a view returns."""

    def run(case: Value) -> Value:
        if case.is_all(TUPLE):
            parts = sequences.parts_of(m, case)
            item = sequences.any_item(m, case)
            return _with_extras(
                m, *(parts or (item.narrowed(a for a in item.shape if type_of(a) != TUPLE), item))
            )
        if case.is_all(*_TEXT):
            return new(m, _FLASK, case)
        if case.is_all(DICT, LIST):
            return new(m, _FLASK, m.fresh(STR), m.constant("application/json"))
        if case.is_all("Function", "Class", "instance", "Named"):
            return m.refuse("a view's result of this kind is not modelled")
        return case

    return m.cases(result, lambda atom: type_of(atom) in _TEXT or atom, run)


def _with_extras(m: Machine, body: Value, *extras: Value) -> Value:
    response = from_view(m, body.narrowed(atom for atom in body.shape if type_of(atom) != TUPLE))
    for extra in extras:
        sinks.read(
            m, extra.narrowed(a for a in extra.shape if type_of(a) == STR.type_name), "header"
        )
        status = (INT.type_name, STR.type_name, "http.HTTPStatus", "Named")
        _set_headers(
            m, response, extra.narrowed(a for a in extra.shape if type_of(a) not in status)
        )
    return response


def leave_view(m: Machine, result: Value) -> None:
    def run(case: Value) -> Value:
        if is_response(case.shape[0]):
            send(m, case)
        return m.constant(None)

    m.flow.maybe(lambda: m.cases(from_view(m, result), lambda atom: atom, run))


def _set_headers(m: Machine, response: Value, headers: Value) -> None:
    if not headers.shape or headers.only == NONE:
        return
    keys = mappings.fixed_keys(m, headers)
    if keys is None:
        m.flow.maybe(lambda: _set_header(m, response, *mappings.any_item(m, headers), surely=False))
    for key in map(m.exactly, keys or ()):
        _set_header(m, response, key, mappings.get(m, heap.only_object(headers), key), surely=True)


def _set_header(m: Machine, response: Value, key: Value, value: Value, *, surely: bool) -> None:
    sinks.read(m, key, "header")
    sinks.read(m, value, "header")
    names = {str(atom.value).lower() if isinstance(atom, Const) else None for atom in key.shape}
    if names & {None, "location"}:
        sinks.read(m, value, "redirect")
    if "refresh" in names:
        sinks.require(m, "redirect", roles.is_trusted(m, value))
    if names & {None, "content-type"}:
        _set_type(m, response, value, surely=surely and names == {"content-type"})


def _set_type(m: Machine, response: Value, content_type: Value, *, surely: bool) -> None:
    def run(case: Value) -> Value:
        obj = case.only
        if isinstance(obj, Obj):
            old = m.nothing if surely else heap.get_slot(m, obj, "type")
            heap.set_slot(m, obj, "type", m.either(old, content_type))
        elif may_be_rendered(content_type):
            # Nothing is known of the body of a response that was made as JSON or plain text.
            sinks.require(m, "html", ir.FALSE)
        return m.constant(None)

    m.cases(response, lambda atom: atom, run)


@refines("flask", "Response")
@refines("werkzeug.wrappers", "Response")
@refines("django.http", "HttpResponse")
@refines("starlette.responses", "Response")
def _construct(call: Call) -> Value:
    m = call.m
    call.apply_roles("response", "content", "headers")
    body = call.get("response") or call.get("content") or m.constant("")
    types = [value for value in map(call.get, ("content_type", "mimetype", "media_type")) if value]
    response = new(m, call.entry.name, body, m.either(*types) if types else None)
    # A type in the headers gives way to one that is given apart.
    _set_headers(m, response, call["headers"])
    if types and "headers" in call.given:
        _set_type(m, response, m.either(*types), surely=False)
    return response


@refines("flask", "make_response")
def _make(call: Call) -> Value:
    given = call.rest.every() or [call.m.constant("")]
    return from_view(call.m, given[0]) if len(given) == 1 else _with_extras(call.m, *given)


@refines(_WERKZEUG, "headers")
@refines(_STARLETTE, "headers")
@methods(_DJANGO, "headers", None)
def _headers(call: Call) -> Value:
    kind = _HEADERS.get(call.entry.name.removesuffix(".headers"), _WERKZEUG_HEADERS)
    return heap.record(call.m, kind, response=call.self)


@refines(_WERKZEUG_HEADERS, "__setitem__ add set add_header")
@refines(_HEADERS[_STARLETTE], "__setitem__")
@refines(_DJANGO, "__setitem__")
@refines("http.server.BaseHTTPRequestHandler", "send_header")
def _set_item(call: Call) -> Value:
    m, response = call.m, call.self
    if isinstance(response.only, Obj) and not is_response(response.only):
        response = heap.get_slot(m, response.only, "response")
    if call.short_name == "send_header":
        # A handler's body is judged as HTML wherever it is written.
        response = m.nothing
    key, value = call.given.values()
    _set_header(m, response, key, value, surely=call.short_name in ("__setitem__", "set"))
    return m.constant(None)


@refines(_WERKZEUG, "mimetype= content_type=")
def _set_content_type(call: Call) -> Value:
    _set_header(call.m, call.self, call.m.constant("content-type"), call["value"], surely=True)
    return call.m.constant(None)


@refines("flask", "send_file")
def _send_file(call: Call) -> Value:
    m, name = call.m, call.get("download_name")
    is_open = any(tables.subclass_of(type_of(atom), "io.IOBase") for atom in call.first().shape)
    by_name = name is not None and (name.text or ".html").endswith(
        (".html", ".htm", ".svg", ".xml")
    )
    if is_open and (may_be_rendered(call["mimetype"]) if call.get("mimetype") else by_name):
        # What was written to it is not known, so it must not be shown as a page.
        sinks.require(m, "html", guards.truth(m, call["as_attachment"]))
    return call.standard()
