"""Calls two compiled modules on the same generated inputs. Runs alone, as in the sandbox."""

from __future__ import annotations

import contextlib
import io
import json
import random
import signal
import sys
import types
import typing
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from fractions import Fraction
from pathlib import Path
from typing import Any

_CALL_SECONDS = 0.5
_MOST_SLOW_CALLS = 2


class _TooSlow(BaseException):
    pass


def load(source: str) -> types.ModuleType:
    module = types.ModuleType("compiled")
    exec(compile(source, "<compiled>", "exec", dont_inherit=True), vars(module))
    return module


def generate(hint: Any, dice: random.Random, module: types.ModuleType, depth: int = 0) -> Any:
    """Small values in few styles, so that preconditions are often met."""
    origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)

    def one(of: Any) -> Any:
        return generate(of, dice, module, depth + 1)

    def several(of: Any) -> list[Any]:
        return [one(of) for _ in range(dice.randrange(max(1, 7 - 3 * depth)))]

    if origin in (int, Any):
        return dice.randint(*dice.choice([(0, 3), (1, 9), (-9, 9), (0, 40)]))
    if origin is bool:
        return dice.random() < 0.5
    if origin is Fraction:
        return Fraction(dice.randint(-8, 20), dice.choice((1, 2, 3)))
    if origin is str:
        letters = dice.choice(("ab", "01", "() ", "aB c.9é", "0123456789"))
        return "".join(dice.choices(letters, k=dice.choice((1, 1, dice.randrange(7)))))
    if origin is types.UnionType:
        return one(inner[0])
    if origin in (Sequence, list):
        items = several(inner[0])
        return sorted(items) if inner[0] is int and dice.random() < 0.3 else items
    if origin in (Set, set, frozenset):
        return frozenset(several(inner[0]))
    if origin is Counter:
        return Counter(several(inner[0]))
    if origin in (Mapping, dict):
        return {key: one(inner[1]) for key in several(inner[0])}
    if origin is tuple:
        return tuple(several(inner[0]) if ... in inner else map(one, inner))
    if origin is Callable:
        seed = dice.random()
        return lambda *given: generate(inner[1], random.Random(f"{seed}{plain(given)}"), module)
    variants = origin.__subclasses__() or [origin]
    variant = dice.choice(variants) if depth < 4 else min(variants, key=lambda v: len(v.__slots__))
    fields = typing.get_type_hints(variant.__init__, vars(module))
    return variant(*(one(fields[name]) for name in variant.__slots__))


def plain(value: Any) -> Any:
    """Comparable between modules, and strict about types."""
    if hasattr(value, "_fields"):
        return type(value).__name__, plain(value._fields())
    if isinstance(value, list | tuple):
        return isinstance(value, list), [plain(each) for each in value]
    if isinstance(value, Set | Mapping):
        items = value.items() if isinstance(value, Mapping) else value
        return isinstance(value, Mapping), sorted((plain(each) for each in items), key=repr)
    if isinstance(value, int | str | Fraction | None):
        return type(value).__name__, value
    return "function" if callable(value) else "object"


def _observe(module: types.ModuleType, name: str, seed: str) -> tuple[str, Any]:
    function, dice = getattr(module, name), random.Random(seed)
    hints = typing.get_type_hints(function, {**vars(typing), **globals(), **vars(module)})
    try:
        arguments = [generate(hints[each], dice, module) for each in hints if each != "return"]
    except (TypeError, RecursionError):
        return "refused", None
    given, printed = repr(arguments), io.StringIO()
    try:
        signal.setitimer(signal.ITIMER_PROF, _CALL_SECONDS)
        try:
            with contextlib.redirect_stdout(printed):
                result = function(*arguments)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except module.PreconditionError:
        return "refused", None
    except (_TooSlow, MemoryError):
        return "slow", None
    except Exception as error:
        return "raised", (type(error).__name__, given)
    return "returned", (plain(result), plain(arguments), printed.getvalue())


def compare(
    ours: str, theirs: str, names: Sequence[str], tries: int
) -> Iterator[tuple[str, int, str | None]]:
    """For each function: the calls that both finished alike, and the first difference."""

    def interrupt(*_: object) -> None:
        raise _TooSlow

    signal.signal(signal.SIGPROF, interrupt)
    first, second = load(ours), load(theirs)
    for name in names:
        agreed, slow, difference = 0, 0, None
        for seed in (f"{name} {number}" for number in range(tries)):
            one, other = _observe(first, name, seed), _observe(second, name, seed)
            if "slow" in (one[0], other[0]):
                slow += 1
            elif one != other or (one[0] == "raised" and one[1][0] != "HaltError"):
                difference = f"ours {one!r:.400}; Dafny's {other!r:.400}"
            else:
                agreed += one[0] != "refused"
            if difference or slow == _MOST_SLOW_CALLS:
                break
        yield name, agreed, difference


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)
    print(json.dumps(list(compare(*json.loads(Path(sys.argv[1]).read_bytes())))))
