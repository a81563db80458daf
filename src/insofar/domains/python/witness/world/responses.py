"""Web responses, and the escaping and templates that go into them."""

from __future__ import annotations

import ast
import posixpath
import re
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING

from insofar.domains.python.witness.evaluator.values import (
    GiveUp,
    Keywords,
    Model,
    Simulated,
    Value,
)
from insofar.domains.python.witness.judges.paths import CWD, absolute
from insofar.domains.python.witness.world.inputs import text_of
from insofar.domains.python.witness.world.library import Thing
from insofar.domains.python.witness.world.registry import FUNCTIONS, function, under

if TYPE_CHECKING:
    from insofar.domains.python.witness.world.state import World

HTML = "text/html"
_ESCAPED_FILES = (".html", ".htm", ".xml", ".xhtml", ".svg")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;"})
_PLACEHOLDER = re.compile(r"\{\{ *(\w+) *(?:\| *(safe|e|escape) *)?\}\}")


class Markup(str):
    """Text that is not escaped again, and that escapes what is added to it."""

    def __add__(self, other: Value) -> Markup:
        return Markup(str(self) + str(escape(other)))

    def __radd__(self, other: Value) -> Markup:
        return escape(other) + self

    def __mod__(self, _values: Value) -> Markup:
        raise GiveUp("formatting with markup")


def escape(value: Value) -> Markup:
    return value if isinstance(value, Markup) else Markup(str(value).translate(_ENTITIES))


class Response(Simulated):
    """Also its own `headers`. `sites` are the places that gave it its body or its type."""

    def __init__(
        self, world: World, body: Value, content_type: Value, headers: Value = None
    ) -> None:
        self.world = world
        self.body = body
        self.content_type = content_type
        self.sites: list[ast.AST | None] = [world.machine.site]
        self.update(headers or {})

    def update(self, headers: Value) -> None:
        for name, value in dict(headers).items():
            self[name] = value

    def __setitem__(self, name: Value, value: Value) -> None:
        sinks = self.world.sinks
        lowered = name.lower() if isinstance(name, str) else self.refuse()
        sinks.reach("header", name)
        sinks.reach("header", value, lowered)
        if lowered == "location":
            sinks.reach("redirect", value)
        elif lowered in ("content-type", "content-disposition", "content-security-policy"):
            # The last two keep a browser from running the page, and so count as another type.
            self.content_type = value if lowered == "content-type" else None
            self.sites.append(self.world.machine.site)

    def set_body(self, body: Value) -> None:
        self.body = body
        self.sites.append(self.world.machine.site)

    def attribute(self, name: str) -> Value:
        methods: Keywords = {
            "set_data": self.set_body,
            "write": lambda more: self.set_body(self.world.machine.operate("add", self.body, more)),
            "set_cookie": lambda key, *_given, **_named: self.world.sinks.reach("header", key),
            "delete_cookie": lambda *_given, **_named: None,
            "update": self.update,
            "extend": self.update,
        } | dict.fromkeys(("set", "add", "add_header"), self.__setitem__)
        if name == "headers":
            return self
        return Model(methods[name]) if name in methods else self.world.unknown

    def assign(self, name: str, value: Value) -> None:
        if name in ("mimetype", "content_type", "media_type"):
            self["content-type"] = value
        elif name in ("data", "content"):
            self.set_body(value)
        elif name == "location":
            self[name] = value
        elif name not in ("status", "status_code"):
            self.refuse()

    def is_html(self) -> bool:
        kind = self.content_type
        return isinstance(kind, str) and kind.partition(";")[0].strip().lower() == HTML


@function("flask.make_response")
def make_response(world: World, body: Value = "", *rest: Value) -> Response:
    if isinstance(body, tuple):
        body, *more = body
        rest = (*more, *rest)
    kind = HTML if isinstance(body, str | bytes) else None
    response = body if isinstance(body, Response) else Response(world, body, kind)
    for each in rest:
        if not isinstance(each, int | str):
            response.update(each)
    return response


@function("flask.Response", "werkzeug.wrappers.Response")
def _flask_response(
    world: World,
    response: Value = "",
    status: Value = None,
    headers: Value = None,
    mimetype: Value = None,
    content_type: Value = None,
) -> Response:
    made = Response(world, response, HTML, headers)
    if content_type is not None or mimetype is not None:
        made["content-type"] = mimetype if content_type is None else content_type
    return made


@function(*under("django.http", "HttpResponse HttpResponseBadRequest HttpResponseNotFound"))
@function(*under("django.http", "HttpResponseForbidden HttpResponseServerError"))
def _django_response(
    world: World, content: Value = "", content_type: Value = None, *_: Value, **more: Value
) -> Response:
    return _flask_response(world, content, None, more.get("headers"), content_type)


def _starlette_response(
    default_type: str | None,
    world: World,
    content: Value = "",
    status_code: Value = 200,
    headers: Value = None,
    media_type: Value = None,
) -> Response:
    return _flask_response(world, content, None, headers, media_type or default_type or "")


@function("flask.jsonify", "django.http.JsonResponse")
def _json_response(world: World, *_given: Value, **_named: Value) -> Response:
    return Response(world, "", "application/json")


@function("flask.redirect", "werkzeug.utils.redirect", "django.shortcuts.redirect")
@function(*under("django.http", "HttpResponseRedirect HttpResponsePermanentRedirect"))
@function("fastapi.responses.RedirectResponse", "starlette.responses.RedirectResponse")
def _redirect(world: World, *given: Value, **named: Value) -> Response:
    names = ("location", "to", "redirect_to", "url")
    world.sinks.reach("redirect", next(iter([*given, *(named[n] for n in names if n in named)])))
    return Response(world, "", None)


@function("django.shortcuts.render")
def _unknown_page(world: World, *_given: Value, **_named: Value) -> Value:
    return Response(world, world.unknown, HTML)


def _stored_template(world: World, folder: Value, name: Value) -> str | None:
    """Only one that the program names. Its working directory stands for the checked file's."""
    folder = text_of(folder)
    if folder is None or not isinstance(name, str) or name not in world.project.constants:
        return None
    if name.startswith("/") or ".." in name or world.may_hold_input([name]):
        return None
    return world.project.template(posixpath.relpath(absolute(folder), CWD), name)


@function("flask.render_template")
def _render_file(world: World, name: Value, /, **context: Value) -> Value:
    source = _stored_template(world, world.web.template_folder, name)
    page = _render(world, source, bool(source and name.endswith(_ESCAPED_FILES)), context)
    return _unknown_page(world) if page is world.unknown else page


@function("flask.url_for", "django.urls.reverse", "flask.flash")
def _opaque(world: World, *_given: Value, **_named: Value) -> Value:
    return world.unknown


@function("markupsafe.escape", "django.utils.html.escape")
def _escape(world: World, value: Value) -> Value:
    text = value if isinstance(value, str) else world.machine.format(value)
    return text if text is world.unknown else world.machine.budget.check(escape(text))


@function("markupsafe.Markup", "django.utils.safestring.mark_safe")
def _mark_safe(world: World, text: Value = "") -> Value:
    world.sinks.reach("html", text)
    return Markup(text) if isinstance(text, str) else world.unknown


def _render(
    world: World, source: Value, autoescape: Value, /, *given: Value, **named: Value
) -> Value:
    """Only templates whose tags are all plain names."""
    if not isinstance(source, str) or not isinstance(autoescape, bool):
        return world.unknown
    context = dict(*given, **named)
    names = [found[1] for found in _PLACEHOLDER.finditer(source)]
    is_plain = all(isinstance(context.get(name), str | int) for name in names)
    if not is_plain or re.search(r"\{[{%#]", _PLACEHOLDER.sub("", source)):
        return world.unknown
    world.machine.budget.admit("format", [source, [context[name] for name in names]])

    def fill(found: re.Match[str]) -> str:
        escaped = found[2] != "safe" and (autoescape or found[2])
        return str(escape(context[found[1]]) if escaped else context[found[1]])

    return _PLACEHOLDER.sub(fill, source)


@function("flask.render_template_string")
def _render_string(world: World, source: Value, **context: Value) -> Value:
    world.sinks.reach("template", source, "jinja2")
    return _render(world, source, True, context)


@function("jinja2.Template")
def _template(world: World, source: Value, *, autoescape: Value = False, **_: Value) -> Value:
    world.sinks.reach("template", source, "jinja2")
    return SimpleNamespace(render=Model(_render, world, source, autoescape))


@function("jinja2.Environment")
def _environment(world: World, *, autoescape: Value = False, **options: Value) -> Value:
    if any("_string" in name for name in options):
        return world.unknown
    loader = options.get("loader")
    is_folder = isinstance(loader, Thing) and loader.kind == "jinja2.FileSystemLoader"
    folder = options["loader"].made_from[0] if is_folder and "finalize" not in options else None

    def get_template(name: Value) -> Value:
        source = _stored_template(world, folder, name)
        return SimpleNamespace(render=Model(_render, world, source, autoescape))

    return SimpleNamespace(
        from_string=Model(lambda source: _template(world, source, autoescape=autoescape)),
        get_template=Model(get_template),
    )


for _module in ("fastapi", "fastapi.responses", "starlette.responses"):
    for _name, _type in {"": None, "HTML": HTML, "PlainText": "text/plain", "JSON": None}.items():
        FUNCTIONS[f"{_module}.{_name}Response"] = partial(_starlette_response, _type)
