"""Times our Python against Dafny's own, and against the same algorithms written in Python."""

from __future__ import annotations

import statistics
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from benchmarks.differential import load
from benchmarks.loops.plain import cases
from insofar.compiler import to_python
from insofar.core.dafny.runner import verify
from insofar.core.dafny.toolchain import ensure_toolchain

LEAST_GAIN = 10
MOST_LOSS = 2
_SECONDS = 120


def seconds_of(call: Callable[[], Any]) -> float:
    timer = timeit.Timer(call, timer=time.process_time)
    count, _ = timer.autorange()
    return min(timer.repeat(3, count)) / count


def dafnys_own(module: ModuleType, name: str, arguments: list[Any]) -> Callable[[], Any]:
    """With the arguments converted beforehand, so that none of our code is in its time."""
    program = module._DAFNY
    shapes = {list: ("seq", ("int",)), str: ("seq", ("char",)), int: ("int",)}
    given = [module._Crossing(program).inward(each, shapes[type(each)]) for each in arguments]
    return partial(getattr(program.module("module_").default__, name), *given)


def main() -> int:
    toolchain = ensure_toolchain()
    text = Path(__file__).with_name("programs.dfy").read_text("utf-8")
    if not verify(toolchain, text, timeout=_SECONDS).accepts(()):
        raise SystemExit("programs.dfy does not verify")
    ours = load(to_python(toolchain, text, timeout=_SECONDS).source)
    theirs = load(to_python(toolchain, text, timeout=_SECONDS, emitter="dafny").source)
    gains, losses = [], []
    print(f"{'':18}{'Dafny / ours':>14}{'ours / plain':>14}")
    for name, (plain, arguments) in cases().items():
        calls = [partial(each, *arguments) for each in (getattr(ours, name), plain)]
        if not calls[0]() == calls[1]() == getattr(theirs, name)(*arguments):
            raise SystemExit(f"the three versions of {name} disagree")
        own, direct, dafny = map(seconds_of, [*calls, dafnys_own(theirs, name, arguments)])
        gains.append(dafny / own)
        losses.append(own / direct)
        print(f"{name:18}{gains[-1]:14.1f}{losses[-1]:14.2f}")
    gain, loss = map(statistics.geometric_mean, (gains, losses))
    print(f"{'geometric mean':18}{gain:14.1f}{loss:14.2f}")
    print(f"{'target':18}{f'>= {LEAST_GAIN}':>14}{f'<= {MOST_LOSS}':>14}")
    return 0 if gain >= LEAST_GAIN and loss <= MOST_LOSS else 1


if __name__ == "__main__":
    sys.exit(main())
