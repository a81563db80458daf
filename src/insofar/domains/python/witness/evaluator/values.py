"""The values of an evaluated program, other than Python's own plain data."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import MethodType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeAlias

if TYPE_CHECKING:
    from insofar.domains.python.witness.evaluator.machine import Machine

Value: TypeAlias = Any
Keywords: TypeAlias = dict[str, Value]
Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class GiveUp(BaseException):
    """The run depends on something that is not modelled, or is over budget.

    No handler of the program sees it, and none of its `finally` blocks runs.
    """


class SimulatedError(Exception):
    """A base of the classes that stand for a library's exceptions. Their messages are not known."""

    def __init__(self, *_arguments: Value, **_keywords: Value) -> None:
        self.args = ()

    def __str__(self) -> str:
        raise GiveUp("the message of a library's exception")


class Event(NamedTuple):
    """An operation that a run did. `result` is None if it raised."""

    name: str
    operands: tuple[Value, ...]
    result: Value = None


class Simulated:
    """Stands for something in a library. Any use that a subclass does not model ends the run."""

    def refuse(self, *_arguments: Value, **_keywords: Value) -> NoReturn:
        raise GiveUp(f"a use of {type(self).__name__} that is not modelled")

    attribute: Callable[..., Value] = refuse
    assign: Callable[..., Value] = refuse
    __call__: Callable[..., Value] = refuse
    __iter__: Callable[..., Iterator[Value]] = refuse
    __getitem__: Callable[..., Value] = refuse
    __setitem__: Callable[..., Value] = refuse
    __contains__: Callable[..., bool] = refuse
    __len__: Callable[..., int] = refuse
    __repr__ = __delitem__ = __index__ = __float__ = __fspath__ = __bytes__ = refuse
    __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __invert__ = __abs__ = refuse

    def __bool__(self) -> bool:
        return True

    def __deepcopy__(self, _memo: Value) -> NoReturn:
        self.refuse()

    def enter(self) -> Value:
        return self

    def operate(self, operands: tuple[Value, Value]) -> Value:
        return self.refuse(operands)

    def is_instance(self, kind: Value) -> bool:
        return self.refuse(kind)


class Unknown(Simulated):
    """A value that is not modelled. It may be passed around, but nothing may depend on it."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def attribute(self, _name: str) -> Value:
        return self

    def assign(self, _name: str, _value: Value) -> None:
        """Nothing can be read back from it, so nothing needs keeping."""

    __setitem__ = assign

    def __getitem__(self, key: Value) -> Value:
        return self(key)

    def __call__(self, /, *arguments: Value, **keywords: Value) -> Value:
        self.machine.host.hand_over([self, *arguments, *keywords.values()])
        return self

    def operate(self, operands: tuple[Value, Value]) -> Value:
        return self.machine.absorb(operands)

    def __bool__(self) -> bool:
        return self.refuse()

    def __eq__(self, other: object) -> bool:
        return self.refuse()

    def __hash__(self) -> int:
        return self.refuse()


@dataclass(eq=False, slots=True)
class Scope:
    """`local` holds the names that a function binds. It is None in a module or a class."""

    variables: dict[str, Value]
    parent: Scope | None = None
    local: frozenset[str] | None = None
    outer: dict[str, bool] = field(default_factory=dict)  # True: global. False: nonlocal.
    function: Function | None = None
    is_comprehension: bool = False

    @property
    def module(self) -> Scope:
        return self.parent.module if self.parent else self

    @property
    def closure(self) -> Scope:
        """What code nested here can see, which a class's own names are not part of."""
        return self.parent if self.parent and self.local is None else self


@dataclass(eq=False, repr=False)
class Function:
    """A function of the program. Python's own code may call it, as `sorted` does a key."""

    machine: Machine
    node: Definition
    scope: Scope
    defaults: dict[str, Value]
    attributes: dict[str, Value]
    owner: type | None = None

    def __call__(self, /, *arguments: Value, **keywords: Value) -> Value:
        result = self.machine.call(self, arguments, keywords)
        return self.machine.metered(self.machine.budget.check(result))

    def __deepcopy__(self, _memo: Value) -> Function:
        return self

    def __get__(self, instance: Value, _owner: Value = None) -> Value:
        return self if instance is None else MethodType(self, instance)


@dataclass(eq=False, repr=False)
class Pure:
    """An allow-listed function of the standard library, or a method with its `receiver`."""

    machine: Machine
    name: str
    function: Callable[..., Value]
    receiver: tuple[Value, ...] = ()

    def __call__(self, /, *arguments: Value, **keywords: Value) -> Value:
        return self.machine.call(self, arguments, keywords)

    def __deepcopy__(self, _memo: Value) -> Pure:
        return self


class Model(Simulated):
    """A function that is written here, and that keeps to the budgets by itself."""

    def __init__(self, function: Callable[..., Value], *bound: Value) -> None:
        self.function = function
        self.bound = bound

    def __call__(self, /, *arguments: Value, **keywords: Value) -> Value:
        try:
            return self.function(*self.bound, *arguments, **keywords)
        except TypeError as error:
            # With no frame below this one, the model does not take what the real function may.
            if error.__traceback__ and not error.__traceback__.tb_next:
                self.refuse()
            raise


class Coroutine(Simulated):
    """Nothing runs in between, so awaiting is calling."""

    def __init__(self, finish: Callable[[], Value]) -> None:
        self.finish = finish


class Module(Simulated):
    """One of the checked files."""

    def __init__(self, scope: Scope, submodule: Callable[[str], Value]) -> None:
        self.scope = scope
        self.submodule = submodule

    def attribute(self, name: str) -> Value:
        variables = self.scope.variables
        return variables[name] if name in variables else self.submodule(name)

    def assign(self, name: str, value: Value) -> None:
        self.scope.variables[name] = value


def awaited(value: Value) -> Value:
    return value.finish() if isinstance(value, Coroutine) else value


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")
