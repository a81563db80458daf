"""Library names that are simulated by code, because a row of the tables does not say enough."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from insofar.domains.python.witness.evaluator.values import Value

F = TypeVar("F", bound=Callable[..., Value])

# Each takes the world first. A function then takes the call's arguments.
FUNCTIONS: dict[str, Callable[..., Value]] = {}
ATTRIBUTES: dict[str, Callable[..., Value]] = {}


def function(*names: str) -> Callable[[F], F]:
    return _registrar(FUNCTIONS, names)


def attribute(*names: str) -> Callable[[F], F]:
    return _registrar(ATTRIBUTES, names)


def under(prefix: str, names: str) -> list[str]:
    return [f"{prefix}.{name}" for name in names.split()]


def _registrar(table: dict[str, Callable[..., Value]], names: tuple[str, ...]) -> Callable[[F], F]:
    def register(model: F) -> F:
        table.update(dict.fromkeys(names, model))
        return model

    return register
