"""The models that are written as code, by the canonical name of what they model."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from ..semantics.signatures import Entry, Result

if TYPE_CHECKING:
    from .library import Call
    from .values import Value

Model: TypeAlias = "Callable[[Call], Value]"

MODELS: dict[str, Model] = {}
# Signatures of what has no row. A method is "CLASS::NAME", and a setter ends in "=".
DECLARED: dict[str, Entry] = {}


def refines(owner: str, names: str) -> Callable[[Model], Model]:
    """Models rows of the tables. `names` is separated by spaces."""

    def register(model: Model) -> Model:
        MODELS.update((f"{owner}.{name}", model) for name in names.split())
        return model

    return register


def declares(owner: str, names: str, signature: str | None) -> Callable[[Model], Model]:
    """Models functions that have no row. With no signature, they are attributes."""
    return _declare([f"{owner}.{name}" for name in names.split()], signature)


def methods(types: str, names: str, signature: str | None) -> Callable[[Model], Model]:
    keys = [f"{owner}::{name}" for owner in types.split() for name in names.split()]
    return _declare(keys, signature)


def _declare(keys: list[str], signature: str | None) -> Callable[[Model], Model]:
    parameters = None
    if signature is not None:
        parsed = ast.parse(f"lambda {signature}: 0", mode="eval").body
        assert isinstance(parsed, ast.Lambda)
        parameters = parsed.args

    def register(model: Model) -> Model:
        for key in keys:
            name = key.replace("::", ".")
            DECLARED[key] = Entry(name.removesuffix("="), parameters, {}, Result("none"))
            MODELS[name] = model
        return model

    return register
