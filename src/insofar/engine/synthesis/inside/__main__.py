"""Calls the compiled module as `job.json` says, and prints one line of JSON for each finding."""

from __future__ import annotations

import copy
import importlib
import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from .inputs import Inputs
from .values import convert, same, short

_INPUTS_PER_SIZE = 8
_SEARCH_SECONDS = 1.5


class _TooSlow(BaseException):
    """Not an `Exception`, so that the code under test does not catch it."""


def _interrupt(_number: int, _frame: FrameType | None) -> None:
    raise _TooSlow


def _call(module: ModuleType, name: str, arguments: list[Any], seconds: float) -> tuple[str, Any]:
    """How it ended (returned, refused, slow or crashed), and its value or what went wrong."""
    function: Callable[..., Any] = getattr(module, name)
    try:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            return "returned", function(*arguments)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except _TooSlow:
        return "slow", f"took more than {seconds:g} s"
    except module.PreconditionError as error:
        return "refused", f"breaks a precondition ({str(error)[:200]})"
    except Exception as error:
        return "crashed", f"raised {type(error).__name__}: {str(error)[:200]}"


def _arguments(test: dict[str, Any], method: dict[str, Any]) -> list[Any]:
    return list(map(convert, test["args"], method["parameters"]))


def _shown(name: str, arguments: list[Any]) -> str:
    return f"{name}({', '.join(map(short, arguments))})"


def _tests(module: ModuleType, job: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for test in job["tests"]:
        method = job["methods"][test["method"]]
        arguments, expected = _arguments(test, method), convert(test["expected"], method["result"])
        call = _shown(test["method"], arguments)
        ending, value = _call(module, method["python"], arguments, job["test_seconds"])
        if ending == "returned":
            value = value if method["changes"] is None else arguments[method["changes"]]
            ending = "passed" if same(value, expected) else "wrong"
            value = "" if ending == "passed" else f"returned {short(value)}, not {short(expected)}"
        yield {"test": test["number"], "ending": ending, "message": f"{call} {value}"}


def _growth(module: ModuleType, job: dict[str, Any], name: str) -> Iterator[dict[str, Any]]:
    method = job["methods"][name]
    examples = [_arguments(each, method) for each in job["tests"] if each["method"] == name]
    for size in job["sizes"]:
        inputs = Inputs(size, method["numbers"], method["letters"])
        timed, searching = 0, 0.0
        for reached, arguments in inputs.candidates(method["parameters"], copy.deepcopy(examples)):
            call, started = _shown(name, arguments), time.process_time()
            ending, value = _call(module, method["python"], arguments, job["call_seconds"])
            if ending == "refused":
                searching += time.process_time() - started
            else:
                timed += 1
                message = "" if ending == "returned" else f"{call} {value}"
                yield {"method": name, "size": reached, "ending": ending, "message": message}
            if ending in ("slow", "crashed"):
                return
            if timed == _INPUTS_PER_SIZE or searching > _SEARCH_SECONDS:
                break


def main() -> None:
    job = json.loads(Path(__file__).parent.with_name("job.json").read_bytes())
    # What the module prints must not pass for a finding.
    with os.fdopen(os.dup(1), "w", buffering=1) as findings:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.set_int_max_str_digits(0)
        signal.signal(signal.SIGPROF, _interrupt)
        module = importlib.import_module("compiled")
        timings = (_growth(module, job, name) for name in job["timed"])
        for part in (_tests(module, job), *timings):
            for finding in part:
                print(json.dumps(finding), file=findings)
        print(json.dumps({"finished": True}), file=findings)


if __name__ == "__main__":
    main()
