"""Budgets. An operation that could be slow or large is refused before Python starts it."""

from __future__ import annotations

import ast
import re
import time
from collections import deque
from collections.abc import Iterable, MappingView, Sequence, Sized
from dataclasses import dataclass
from types import SimpleNamespace

from insofar.domains.python.witness.evaluator.values import GiveUp, Value

MAX_STEPS = 30_000
MAX_DEPTH = 24
MAX_SIZE = 200_000
MAX_ITEMS = 5_000
MAX_BITS = 8_192

_CONTAINERS: Value = (list, tuple, set, frozenset, deque, MappingView)
# These turn a number into that much memory or time.
_SIZED_BY_NUMBER = frozenset(
    {"center", "ljust", "rjust", "zfill", "expandtabs", "to_bytes", "bytes", "bytearray", "round"}
    | {"dumps", "dump", "visit"}
)
# The results of these grow with the product of their arguments' sizes.
_MULTIPLYING = frozenset(
    {"replace", "translate", "sub", "subn", "expand", "expandtabs", "indent", "dumps", "sum"}
    | {"substitute", "safe_substitute", "format", "format_map", "mod", "urlencode"}
)
_WIDE_FIELD = re.compile(r"[%)][-+ #0-9.]*?(?:\d{4}|\*)")


@dataclass(slots=True)
class Budget:
    """Steps decide. The deadline is a backstop for a machine that is far too slow.

    `unordered` counts the sets of several items that have been weighed.
    """

    deadline: float
    limit: int = MAX_STEPS
    steps: int = 0
    checkpoint: int = 0
    unordered: int = 0

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > self.checkpoint:
            if self.steps > self.limit or time.monotonic() > self.deadline:
                raise GiveUp("out of steps")
            self.checkpoint = min(self.limit, self.steps + 500)

    def weigh(self, value: Value) -> int:
        """The size of a value written out in full, which for shared parts is exponential."""
        size = items = 0
        pending = [value]
        while pending:
            item = pending.pop()
            items += 1
            if isinstance(item, str | bytes | bytearray):
                size += len(item)
            elif isinstance(item, int):
                size += item.bit_length() // 3
            elif isinstance(item, dict):
                pending += dict.items(item)
            elif isinstance(item, _CONTAINERS):
                pending += item
                self.unordered += isinstance(item, set | frozenset) and len(item) > 1
            elif isinstance(item, range):
                items += len(item[: MAX_ITEMS + 1])
            elif isinstance(item, BaseException):
                pending += item.args
            elif isinstance(item, ast.AST | SimpleNamespace):
                pending += (part for part in vars(item).values() if type(part) is not int)
            elif isinstance(item, slice):
                pending += (item.start, item.stop, item.step)
            elif is_network(item):
                items += min(item.num_addresses, MAX_ITEMS + 1)
            if items + len(pending) > MAX_ITEMS or size > MAX_SIZE:
                raise GiveUp("a value is too large")
        self.spend(items // 4 + size // 200)
        return size + items

    def admit(self, name: str, operands: Sequence[Value]) -> None:
        """Refuses a call of the function or operator with this unqualified name if it is costly."""
        sizes = [self.weigh(operand) for operand in operands]
        numbers = [abs(operand) for operand in operands if isinstance(operand, int)]
        if name in _SIZED_BY_NUMBER:
            counts = numbers[1:] if name in ("to_bytes", "round") and len(numbers) > 1 else numbers
            _at_most(max(counts, default=0), MAX_ITEMS)
        if name in _MULTIPLYING:
            _at_most(max(sizes, default=0) * (sum(sizes) - max(sizes, default=0)), 20 * MAX_SIZE)
        elif name == "join":
            _at_most(sizes[0] * _longest(operands[1:]), MAX_SIZE)
        elif name == "mul" and len(numbers) == 1:
            _at_most(numbers[0] * _longest(operands), MAX_SIZE)
        elif name == "pow" and len(numbers) >= 2:
            _at_most(numbers[0].bit_length() * numbers[1], MAX_BITS)
        elif name == "lshift" and numbers:
            _at_most(numbers[-1], MAX_BITS)
        if name == "mod" and isinstance(template := operands[0], str | bytes | bytearray):
            fields = _WIDE_FIELD.findall(text := str(template))
            _at_most(sum(each.startswith("%") or "%(" in text for each in fields), 0)

    def check(self, result: Value) -> Value:
        if isinstance(result, int):
            _at_most(result.bit_length(), MAX_BITS)
        elif isinstance(result, str | bytes | bytearray | list | tuple):
            _at_most(len(result), MAX_SIZE)
            self.spend(len(result) // 200)
        return result


def is_network(value: Value) -> bool:
    return type(value).__name__ in ("IPv4Network", "IPv6Network")


def _longest(values: Iterable[Value]) -> int:
    return max((len(value) for value in values if isinstance(value, Sized)), default=0)


def _at_most(amount: int, limit: int) -> None:
    if amount > limit:
        raise GiveUp("an operation is too costly")
