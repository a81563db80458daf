"""Built-ins and helpers of the standard library that call back, reflect, or run code."""

from __future__ import annotations

import ast
import contextlib
import datetime
import hashlib
import hmac
import math
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from types import MethodType, SimpleNamespace
from typing import TYPE_CHECKING

from insofar.domains.python.witness.evaluator import classes
from insofar.domains.python.witness.evaluator.patterns import is_instance
from insofar.domains.python.witness.evaluator.values import (
    Coroutine,
    Event,
    Function,
    GiveUp,
    Model,
    Pure,
    Simulated,
    Value,
    awaited,
    is_special,
)
from insofar.domains.python.witness.judges.code import Code
from insofar.domains.python.witness.world import handlers
from insofar.domains.python.witness.world.library import Name
from insofar.domains.python.witness.world.registry import (
    ATTRIBUTES,
    FUNCTIONS,
    attribute,
    function,
    under,
)

if TYPE_CHECKING:
    from insofar.domains.python.witness.world.state import World

_NO_DEFAULT = object()
_NOW = datetime.datetime(2030, 1, 2, 3, 4, 5)
_HASHES = "md5 sha1 sha224 sha256 sha384 sha512 sha3_224 sha3_256 sha3_384 sha3_512 blake2b blake2s"


@function("builtins.isinstance")
def _isinstance(world: World, value: Value, kind: Value) -> bool:
    return is_instance(world.machine, value, kind)


@function("builtins.getattr")
def _getattr(world: World, value: Value, name: Value, default: Value = _NO_DEFAULT) -> Value:
    if not isinstance(name, str):
        raise GiveUp("an attribute's name that is not known")
    world.machine.events.append(Event("getattr", (value, name)))
    try:
        return world.machine.attribute(value, name)
    except AttributeError:
        if default is _NO_DEFAULT:
            raise
        return default


@function("builtins.hasattr")
def _hasattr(world: World, value: Value, name: Value) -> Value:
    missing = object()
    found = _getattr(world, value, name, missing)
    return found if found is world.unknown else found is not missing


@function("builtins.callable")
def _callable(world: World, value: Value) -> Value:
    is_known = isinstance(value, Model) or not isinstance(value, Simulated)
    return callable(value) if is_known else world.unknown


@function("builtins.print")
def _print(world: World, *values: Value, **_options: Value) -> None:
    """The text goes nowhere, but making it may run the program's own methods."""
    for value in values:
        kind: Value = type(value)
        method = kind.__repr__ if kind.__str__ is object.__str__ else kind.__str__
        if isinstance(method, Function):
            world.machine.call(method, [value])


@function("builtins.compile")
def _compile(world: World, source: Value, filename: Value, mode: Value, **_: Value) -> Value:
    if source is world.unknown:
        return source
    if not isinstance(source, ast.AST):
        world.machine.call(world.resolve("ast.parse"), [source], {"mode": mode})
    return Code(source, mode)


class _Namespace(Simulated):
    """`globals()` or `locals()`, which can only be handed to `eval` and `exec`."""


def _run_code(mode: str, world: World, source: Value, names: Value = None, *_: Value) -> Value:
    """The code is judged and never run."""
    is_own = names is None or isinstance(names, _Namespace)
    is_bare = not is_own and (not isinstance(names, dict) or "__builtins__" in names)
    source, mode = (source.source, source.mode) if isinstance(source, Code) else (source, mode)
    world.sinks.reach("code", Code(source, mode, has_builtins=not is_bare))
    if mode != "eval":
        raise GiveUp("statements that are not run")
    return world.unknown


def _hash(name: str, world: World, /, *given: Value, **named: Value) -> Value:
    return _new_hash(world, name, *given, **named)


@function("hashlib.new")
def _new_hash(world: World, name: Value, data: Value = b"", usedforsecurity: Value = True) -> Value:
    _require_bytes(world, data)
    world.sinks.reach("hash", name if usedforsecurity else None)
    return data if data is world.unknown else _digest(world, hashlib.new(_hash_name(name), data))


def _require_bytes(world: World, *values: Value) -> None:
    for value in values:
        Pure(world.machine, "memoryview", memoryview)(value)


@function("hmac.new", "hmac.HMAC")
def _new_hmac(world: World, key: Value, msg: Value = None, digestmod: Value = None) -> Value:
    _require_bytes(world, key, b"" if msg is None else msg)
    world.sinks.reach("hash", digestmod)
    if key is world.unknown or msg is world.unknown:
        return world.unknown
    return _digest(world, hmac.new(key, msg, _hash_name(digestmod)))


def _hash_name(value: Value) -> str:
    name = value.name.rpartition(".")[2] if isinstance(value, Name) else value
    if name not in _HASHES.split():
        raise GiveUp("a hash that is not modelled")
    return str(name)


def _digest(world: World, real: Value) -> Value:
    methods = ("update", "digest", "hexdigest")
    return SimpleNamespace(**{n: Pure(world.machine, n, getattr(real, n)) for n in methods})


@attribute("hashlib.algorithms_available")
def _algorithms(_world: World) -> Value:
    return hashlib.algorithms_guaranteed


@attribute("math.__dict__")
def _math_names(world: World) -> Value:
    return {name: world.resolve(f"math.{name}") for name in dir(math) if not is_special(name)}


@function("functools.wraps")
def _wraps(_world: World, wrapped: Value) -> Value:
    def copy_name(wrapper: Value) -> Value:
        if isinstance(wrapped, Function) and isinstance(wrapper, Function):
            wrapper.attributes |= wrapped.attributes | {"__wrapped__": wrapped}
        return wrapper

    return Model(copy_name)


@function("functools.partial")
def _partial(world: World, callee: Value, /, *first: Value, **fixed: Value) -> Value:
    return Model(lambda *given, **named: world.machine.call(callee, first + given, fixed | named))


@function(
    *under("functools", "lru_cache cache total_ordering"),
    *under("typing", "final override no_type_check"),
    *under("django.views.decorators.csrf", "csrf_exempt csrf_protect"),
    *under("django.views.decorators.http", "require_GET require_POST require_http_methods"),
    *under("django.contrib.auth.decorators", "login_required permission_required"),
    "flask_login.login_required",
    "abc.abstractmethod",
)
def _transparent(_world: World, subject: Value = None, *_: Value, **_options: Value) -> Value:
    """Decorators that let a call through as it is, for a user who is logged in."""
    return subject if callable(subject) else Model(lambda decorated: decorated)


@function("dataclasses.dataclass")
def _dataclass(world: World, kind: Value = None, **_options: Value) -> Value:
    add = partial(classes.add_fields, world.machine)
    return Model(add) if kind is None else add(kind)


@function("dataclasses.field")
def _field(
    _world: World, default: Value = None, default_factory: Value = None, **_: Value
) -> Value:
    return default if default_factory is None else classes.Factory(default_factory)


@function("collections.namedtuple")
def _named_tuple(world: World, name: str, fields: Value) -> Value:
    names = fields.replace(",", " ").split() if isinstance(fields, str) else fields
    kind = type(name, (), {classes.FIELDS: dict.fromkeys(names)})
    world.machine.classes.add(kind)
    return classes.add_fields(world.machine, kind, is_tuple=True)


class _ManagerFactory(Model):
    def __get__(self, instance: Value, _owner: Value = None) -> Value:
        return self if instance is None else MethodType(self, instance)


@function("contextlib.contextmanager", "contextlib.asynccontextmanager")
def _context_manager(world: World, generator: Value) -> Value:
    def start(*given: Value, **named: Value) -> Value:
        return world.machine.call(generator, given, named)

    return _ManagerFactory(contextlib.contextmanager(start))


@function("contextlib.suppress")
def _suppress(_world: World, *errors: Value) -> Value:
    return contextlib.suppress(*errors)


@function("asyncio.gather")
def _gather(_world: World, *coroutines: Value, return_exceptions: bool = False) -> Value:
    return Coroutine(lambda: list(map(awaited, coroutines)))


@function("threading.Thread", "multiprocessing.Process")
def _thread(
    world: World, *, target: Value, args: Value = (), kwargs: Value = None, **_: Value
) -> Value:
    start = Model(lambda: world.machine.call(target, list(args), kwargs))
    return SimpleNamespace(start=start, join=Model(lambda *_: None))


class _Pool(Simulated):
    """Runs each task at once, which is one of the orders that a real pool may take."""

    def __init__(self, world: World, *_given: Value, **_named: Value) -> None:
        self.machine = world.machine

    def attribute(self, name: str) -> Value:
        return Model({"submit": self.submit, "map": self.map}.get(name, self.refuse))

    def submit(self, task: Value, /, *given: Value, **named: Value) -> Value:
        result = self.machine.call(task, given, named)
        return SimpleNamespace(result=Model(lambda *_: result))

    def map(self, task: Value, items: Value) -> Iterator[Value]:
        return iter([self.machine.call(task, [item]) for item in self.machine.iterate(items)])


def _stop(_world: World, *_given: Value, **_named: Value) -> None:
    raise GiveUp("the program ends")


def _constant(value: Value) -> Callable[..., Value]:
    return lambda *_given, **_named: value


def _marker(name: str, has_fields: bool, _world: World) -> Value:
    return classes.Marker(name, has_fields)


_BASES = {
    False: (
        *handlers.BASES,
        *("abc.ABC", "abc.ABCMeta", "typing.Generic", "typing.Protocol"),
        *("flask.views.MethodView", "flask_restful.Resource", "django.views.View"),
        *("django.views.generic.View", "django.views.generic.base.View"),
    ),
    True: ("typing.NamedTuple", classes.PYDANTIC),
}
ATTRIBUTES.update({n: partial(_marker, n, fields) for fields in _BASES for n in _BASES[fields]})
ATTRIBUTES["typing.TYPE_CHECKING"] = _constant(False)
FUNCTIONS.update({f"hashlib.{name}": partial(_hash, name) for name in _HASHES.split()})
FUNCTIONS.update(dict.fromkeys(("builtins.exit", "builtins.quit", "sys.exit"), _stop))
FUNCTIONS.update(
    {
        "builtins.eval": partial(_run_code, "eval"),
        "builtins.exec": partial(_run_code, "exec"),
        "builtins.type": lambda world, value: world.machine.type_of(value),
        "builtins.super": lambda world, owner, self: classes.Super(world.machine, owner, self),
        "builtins.format": lambda world, value, form="": world.machine.format(value, form),
        "builtins.setattr": lambda world, *given: world.machine.assign_attribute(*given),
        "builtins.vars": lambda world, value: world.machine.attribute(value, "__dict__"),
        "builtins.globals": _constant(_Namespace()),
        "builtins.locals": _constant(_Namespace()),
        "typing.cast": lambda _world, _kind, value: value,
        "functools.cached_property": lambda _world, getter: property(getter),
        "contextlib.closing": lambda _world, thing: contextlib.nullcontext(thing),
        "contextlib.redirect_stdout": lambda _world, file: contextlib.nullcontext(file),
        "contextlib.redirect_stderr": lambda _world, file: contextlib.nullcontext(file),
        "asyncio.run": lambda _world, coroutine: awaited(coroutine),
        "asyncio.create_task": lambda _world, coroutine: awaited(coroutine),
        "asyncio.wait_for": lambda _world, coroutine, timeout: coroutine,
        "asyncio.to_thread": lambda world, task, *given: world.machine.call(task, given),
        "concurrent.futures.ThreadPoolExecutor": _Pool,
        "concurrent.futures.ProcessPoolExecutor": _Pool,
        "concurrent.futures.as_completed": lambda _world, futures: futures,
        "time.time": _constant(1893553445.0),
        "time.strftime": lambda world, form, *_: world.machine.format(_NOW, form),
        "datetime.datetime.now": _constant(_NOW),
        "datetime.datetime.utcnow": _constant(_NOW),
        "datetime.datetime.today": _constant(_NOW),
        "datetime.date.today": _constant(_NOW.date()),
        "uuid.uuid4": _constant(uuid.UUID(int=1, version=4)),
        "random.randint": lambda _world, least, _most: least,
        "random.choice": lambda _world, items: items[0],
        "secrets.choice": lambda _world, items: items[0],
        "platform.system": _constant("Linux"),
    }
)
