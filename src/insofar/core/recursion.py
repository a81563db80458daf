"""Recursion of any depth: a generator yields its sub-calls, and is sent their results."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar, cast

T = TypeVar("T")
Recursive: TypeAlias = Generator[Any, Any, T]


def unwind(call: Recursive[T]) -> T:
    stack: list[Recursive[Any]] = [call]
    result = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as returned:
            stack.pop()
            result = returned.value
    return cast(T, result)
