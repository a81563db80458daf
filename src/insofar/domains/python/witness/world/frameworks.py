"""Routes, and how Flask, Django and FastAPI call a view."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from insofar.domains.python.witness.evaluator.classes import FIELDS, PYDANTIC, type_name
from insofar.domains.python.witness.evaluator.scopes import parameters_of
from insofar.domains.python.witness.evaluator.values import (
    Function,
    GiveUp,
    Keywords,
    Model,
    Simulated,
    Value,
    awaited,
)
from insofar.domains.python.witness.judges.paths import CWD
from insofar.domains.python.witness.world.inputs import Choice
from insofar.domains.python.witness.world.library import Name, Thing
from insofar.domains.python.witness.world.registry import ATTRIBUTES, FUNCTIONS, function
from insofar.domains.python.witness.world.requests import Fields, Request
from insofar.domains.python.witness.world.responses import HTML, Response, make_response

if TYPE_CHECKING:
    from insofar.domains.python.witness.world.state import World

VERBS = ("get", "post", "put", "patch", "delete")
URL_PARAMETER = re.compile(r"<(?:(\w+)[^:<>]*:)?(\w+)>|\{(\w+)(?::(\w+))?\}")
_SEGMENTS = {"": "[^/]+", "str": "[^/]+", "string": "[^/]+", "path": "[^/].*", "slug": "[-a-z_]+"}
_NUMBERS: dict[str, Value] = {"int": 1, "float": 1.5, "bool": True}
_SOURCES = {"Query": "query", "Form": "form", "Header": "header", "Cookie": "cookie"}
_HARMLESS_OPTIONS = frozenset({"default", "description", "title", "example", "examples"})


@dataclass(frozen=True)
class Route:
    framework: str
    site: ast.AST | None
    view: Value
    rule: str
    options: Keywords

    @property
    def methods(self) -> list[str]:
        return [method.upper() for method in self.options.get("methods", ["GET"])]


class Application(Thing):
    def __init__(self, framework: str, world: World, *_given: Value, **options: Value) -> None:
        super().__init__(world, "flask.Flask", live=False)
        self.framework = framework
        self.prefix = options.get("url_prefix") or options.get("prefix") or ""
        self.options = options
        web = world.web
        decorators: Keywords = {
            "before_request": partial(_keep, web.before),
            "before_app_request": partial(_keep, web.before),
            "after_request": partial(_keep, web.after),
            "route": self.route,
            "api_route": self.route,
            "add_url_rule": self.add_url_rule,
            "register_blueprint": self.register_blueprint,
            "include_router": lambda _router, prefix="", tags=(): None,
            "errorhandler": lambda _code: world.unknown,
            "middleware": self.refuse,
            "run": lambda *_given, **_named: None,
        } | {verb: partial(self.route, methods=[verb]) for verb in VERBS}
        self.fields |= {name: Model(method) for name, method in decorators.items()}
        self.fields["config"] = web.config

    def route(self, rule: Value, **options: Value) -> Value:
        site = self.world.machine.site

        def register(view: Value) -> Value:
            route = Route(self.framework, site, view, self.prefix + rule, self.options | options)
            self.world.web.routes.append(route)
            return view

        return Model(register)

    def register_blueprint(self, _blueprint: Value, **options: Value) -> None:
        self.world.web.has_moved_routes |= "url_prefix" in options

    def add_url_rule(
        self, rule: Value, endpoint: Value = None, view_func: Value = None, **options: Value
    ) -> None:
        self.route(rule, **options)(view_func)


def _keep(hooks: list[Value], hook: Value) -> Value:
    hooks.append(hook)
    return hook


class _Store(Simulated):
    """`flask.g` or an application's settings. What the run did not put there is not known."""

    def __init__(self, world: World) -> None:
        self.unknown = world.unknown
        self.values: Keywords = {}

    def attribute(self, name: str) -> Value:
        methods: Keywords = {"get": lambda key, *_: self[key], "update": self.values.update}
        return Model(methods[name]) if name in methods else self[name]

    def __getitem__(self, key: Value) -> Value:
        return self.values.get(key, self.unknown)

    def __setitem__(self, key: Value, value: Value) -> None:
        self.values[key] = value

    assign = __setitem__


class _Globals(_Store):
    """Each request starts with an empty one."""

    def attribute(self, name: str) -> Value:
        if name in ("get", "pop", "setdefault"):
            return Model(getattr(self.values, name))
        if name not in self.values:
            raise AttributeError(name)
        return self.values[name]

    def __contains__(self, key: Value) -> bool:
        return key in self.values


class _Session(_Globals):
    """A logged-in user's. Its values are plain words, which the search may pick but not poison."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.world = world

    def get(self, key: Value, default: Value = None) -> Value:
        if key not in self.values:
            shape = rf"(?!.*{self.world.project.marker})\w+"
            start = Choice("str", "alice")
            self.values[key] = self.world.read(("session", key), start, optional=True, shape=shape)
        return default if self.values[key] is None else self.values[key]

    def attribute(self, name: str) -> Value:
        return Model(self.get) if name == "get" else self.refuse()

    def __getitem__(self, key: Value) -> Value:
        return self.get(key) if key in self else self.refuse()

    def __contains__(self, key: Value) -> bool:
        return self.get(key) is not None


@dataclass(eq=False, repr=False)
class _Declared(Simulated):
    """`Query(...)`, `Depends(...)` and their like."""

    name: str
    default: Value
    options: Keywords


class Web:
    def __init__(self, world: World) -> None:
        self.world = world
        self.routes: list[Route] = []
        self.before: list[Value] = []
        self.after: list[Value] = []
        self.config = _Store(world)
        self.framework = "flask"
        self.methods = ["GET", "POST"]
        self.rule: str | None = None
        self.has_moved_routes = False
        self.template_folder: Value = None

    def route_of(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Route | None:
        return next(
            (
                route
                for route in self.routes
                if route.site in node.decorator_list or _definition(route.view) is node
            ),
            None,
        )

    def serve(self, route: Route) -> None:
        """Makes one request, and judges the page that comes back."""
        world, machine = self.world, self.world.machine
        self.framework = route.framework
        self.methods = route.methods
        self.rule = route.rule
        named = self.url_values(route.rule) if route.framework != "fastapi" else {}
        if any(machine.call(hook, []) is not None for hook in self.before):
            return
        for dependency in route.options.get("dependencies", ()):
            self.inject(dependency.default, route)
        start = len(machine.returns)
        if route.framework == "fastapi":
            result = self.inject(route.view, route)
        else:
            given = [Request(world)] if route.framework == "django" else []
            result = awaited(machine.call(route.view, given, named))
        sites: list[ast.AST | None] = [n for n, value in machine.returns[start:] if value is result]
        machine.site = sites[-1] if sites else None
        response = self.respond(route, result)
        for hook in self.after if response else ():
            response = machine.call(hook, [response])
        if isinstance(response, Response) and response.is_html():
            for site in filter(None, (*sites, *response.sites)):
                world.sinks.reach("html", response.body, site=site)

    def respond(self, route: Route, result: Value) -> Response | None:
        if route.framework == "flask":
            return make_response(self.world, result)
        kind = route.options.get("response_class") or route.options.get("default_response_class")
        if isinstance(kind, Name) and "HTML" in kind.name and isinstance(result, str):
            return Response(self.world, result, HTML)
        return result if isinstance(result, Response) else None

    def url_values(self, rule: str) -> Keywords:
        return {
            found[2] or found[3]: self.segment(found[2] or found[3], found[1] or found[4] or "")
            for found in URL_PARAMETER.finditer(rule)
        }

    def path(self) -> str | None:
        """That of the request in progress, decoded."""
        if self.rule is None or self.has_moved_routes or self.framework == "fastapi":
            return None
        values = self.url_values(self.rule)
        return URL_PARAMETER.sub(lambda found: str(values[found[2] or found[3]]), self.rule)

    def segment(self, name: str, converter: str) -> Value:
        if converter in _NUMBERS:
            return self.world.read(("url", name), Choice(converter, _NUMBERS[converter]), "fixed")
        if converter not in _SEGMENTS:
            raise GiveUp(f"the converter {converter}")
        return self.world.read(("url", name), shape=_SEGMENTS[converter])

    def inject(self, view: Value, route: Route) -> Value:
        """Calls a FastAPI view or dependency with the values that its signature asks for."""
        inner = view.attributes.get("__wrapped__", view) if isinstance(view, Function) else None
        if not isinstance(inner, Function):
            raise GiveUp("a dependency that is not modelled")
        named = {
            each.arg: self.provide(each, inner, route) for each in parameters_of(inner.node.args)
        }
        result = awaited(self.world.machine.call(view, [], named))
        return next(result) if hasattr(result, "gi_frame") else result

    def provide(self, parameter: ast.arg, view: Function, route: Route) -> Value:
        world, name = self.world, parameter.arg
        world.machine.site = parameter
        annotation, declared = parameter.annotation, view.defaults.get(name)
        match annotation:
            case ast.Subscript(head, ast.Tuple([inner, extra])) if "Annotated" in ast.unparse(head):
                annotation, declared = inner, world.machine.evaluate(extra, view.scope)
        if declared is world.unknown:
            raise GiveUp("a parameter that is not modelled")
        source = declared if isinstance(declared, _Declared) else _Declared("Query", None, {})
        if source.name == "Depends":
            return self.inject(source.default, route)
        kind = type_name(annotation)
        converters = {m[3]: m[4] or "" for m in URL_PARAMETER.finditer(route.rule)}
        if kind in ("Request", "UploadFile"):
            return Request(world) if kind == "Request" else Fields(world, "upload").find(name)
        if kind == "Response":
            return Response(world, "", None)
        if kind in ("dict", "Dict"):
            return Request(world).json()
        if kind not in ("str", *_NUMBERS):
            return self.model(world.machine.load(kind, view.scope))
        if name in converters:
            value = self.segment(name, converters[name] if kind == "str" else kind)
        elif source.name not in _SOURCES:
            raise GiveUp("a parameter that is not modelled")
        elif kind in _NUMBERS:
            key = (_SOURCES[source.name], name)
            value = world.read(key, Choice(kind, _NUMBERS[kind]), "fixed")
        else:
            value = Fields(world, _SOURCES[source.name])[name]
        return self.validate(value, source.options)

    def validate(self, value: Value, options: Keywords) -> Value:
        machine = self.world.machine
        for option in sorted(options.keys() - _HARMLESS_OPTIONS):
            limit = options[option]
            if option in ("pattern", "regex"):
                # Pydantic's `$` does not match before a final newline.
                search = self.world.resolve("re.search")
                holds = machine.call(search, [limit, value]) and "\n" not in value
            elif option in ("min_length", "max_length"):
                holds = machine.compare("ge" if "min" in option else "le", len(value), limit)
            else:
                holds = option in ("gt", "ge", "lt", "le") and machine.compare(option, value, limit)
            if not holds:
                raise GiveUp("the request is refused")
        return value

    def model(self, kind: Value) -> Value:
        if PYDANTIC not in getattr(kind, "__markers__", ()):
            raise GiveUp("a parameter that is not modelled")
        values: Keywords = {}
        for name, annotation in getattr(kind, FIELDS).items():
            declared = type_name(annotation)
            if declared not in ("str", *_NUMBERS):
                raise GiveUp("a field that is not modelled")
            start = Choice(declared, _NUMBERS.get(declared))
            values[name] = self.world.read(("json field", name), start, "fixed")
        return kind(**values)


def _definition(view: Value) -> ast.AST | None:
    return view.attributes.get("__wrapped__", view).node if isinstance(view, Function) else None


def _declare(name: str, _world: World, default: Value = None, **options: Value) -> Value:
    return _Declared(name, default, options)


@function("flask.abort", "werkzeug.exceptions.abort")
def _abort(world: World, *_given: Value, **_named: Value) -> None:
    raise world.resolve("werkzeug.exceptions.HTTPException")()


@function("flask.Flask")
def _flask(world: World, *given: Value, **options: Value) -> Application:
    is_usual = len(given) < 2 and "root_path" not in options
    if is_usual and not any("jinja_" in file.text for file in world.project.files):
        world.web.template_folder = options.get("template_folder", "templates")
    return Application("flask", world, *given, **options)


FUNCTIONS["flask.Blueprint"] = partial(Application, "flask")
FUNCTIONS.update(
    dict.fromkeys(("fastapi.FastAPI", "fastapi.APIRouter"), partial(Application, "fastapi"))
)
FUNCTIONS.update(
    {f"fastapi.{name}": partial(_declare, name) for name in (*_SOURCES, "Path", "File", "Depends")}
)
ATTRIBUTES.update(
    {
        "flask.request": Request,
        "django.conf.settings.BASE_DIR": lambda _: PurePosixPath(CWD),
        "django.conf.settings.MEDIA_ROOT": lambda _: f"{CWD}/media",
        "flask.g": _Globals,
        "flask.session": _Session,
        "flask.current_app": partial(Application, "flask"),
    }
)
