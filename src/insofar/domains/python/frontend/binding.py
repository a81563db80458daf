"""Matches a call's arguments with a signature's parameters."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field

from .machine import Machine
from .values import Arguments, Value


@dataclass
class Binding:
    """`unsure` names the parameters that an unpacked argument may or may not have filled."""

    given: dict[str, Value] = field(default_factory=dict)
    unsure: set[str] = field(default_factory=set)
    rest: Arguments = field(default_factory=Arguments)


def defaults(signature: ast.arguments) -> dict[str, ast.expr]:
    positional = [*signature.posonlyargs, *signature.args]
    pairs = [
        *zip(reversed(positional), reversed(signature.defaults), strict=False),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default}


def bind(m: Machine, signature: ast.arguments, arguments: Arguments) -> Binding | str:
    """The binding, or what does not fit."""
    binding = Binding()
    positional = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)]
    by_keyword = [parameter.arg for parameter in (*signature.args, *signature.kwonlyargs)]
    binding.given.update(zip(positional, arguments.positional, strict=False))
    binding.rest.positional = arguments.positional[len(positional) :]
    if binding.rest.positional and not signature.vararg:
        return "this many arguments"
    for name, value in arguments.keywords.items():
        if name in by_keyword and name not in binding.given:
            binding.given[name] = value
        elif signature.kwarg:
            binding.rest.keywords[name] = value
        else:
            return f"the argument `{name}`"
    optional = defaults(signature)
    for name in dict.fromkeys([*positional, *by_keyword]):
        if name in binding.given:
            continue
        makers: list[Callable[[], Value] | None] = [
            arguments.more if name in positional else None,
            arguments.more_keywords if name in by_keyword else None,
        ]
        if any(makers):
            binding.given[name] = m.either(*(make() for make in dict.fromkeys(makers) if make))
            binding.unsure.update({name} & optional.keys())
        elif name not in optional:
            return f"no `{name}`"
    binding.rest.more = arguments.more if signature.vararg else None
    binding.rest.more_keywords = arguments.more_keywords if signature.kwarg else None
    return binding
