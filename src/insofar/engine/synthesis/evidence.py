"""Compiles verified text, then tests and times it in the sandbox."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any

from insofar.compiler import Compiled, CompileError, to_python
from insofar.core.dafny.toolchain import Toolchain
from insofar.core.synthesis import Check
from insofar.engine.synthesis.examples import signature
from insofar.sandbox import PYTHON, Limits, Outcome, SandboxError, run_sandboxed
from insofar.search.bodies import Routine, Specification

SIZES = (10, 100, 1_000, 10_000)
CALL_SECONDS = 1
TEST_SECONDS = 5

_MOST_FAILURES = 10
_START = "import sys; sys.path.insert(0, '/input'); from inside.__main__ import main; main()"


@dataclass(frozen=True)
class Evidence:
    """`complaint` is what another body could mend. `problem` says why there is no Python."""

    compiled: Compiled | None
    tests: Check
    speed: Check
    largest_size: int | None = None
    complaint: str | None = None
    problem: str | None = None


def gather(
    toolchain: Toolchain,
    specification: Specification,
    verified: str,
    tests: Sequence[Mapping[str, Any]],
    *,
    seconds: float,
    cancel: threading.Event | None = None,
) -> Evidence:
    deadline = time.monotonic() + seconds
    try:
        compiled = to_python(toolchain, verified, timeout=max(seconds, 0.1), cancel=cancel)
    except CompileError as error:
        problem = f"it does not compile to Python: {error}"
        nothing = Check(None, "there is no Python to run")
        return Evidence(
            None, nothing, nothing, complaint=f"It verifies, but {problem}", problem=problem
        )
    methods = {
        goal.name: {
            **signature(specification, goal),
            **_literals(specification, goal),
            "python": name,
        }
        for goal in specification.goals
        if (name := _python_name(compiled, goal.name))
    }
    missing = [goal.name for goal in specification.goals if goal.name not in methods]
    job = {
        "methods": methods,
        "tests": [each for each in tests if each["method"] in methods],
        # An input that is not known to meet the preconditions says nothing about speed.
        "timed": [] if compiled.unchecked else list(methods),
        "sizes": SIZES,
        "call_seconds": CALL_SECONDS,
        "test_seconds": TEST_SECONDS,
    }
    inside = resources.files("insofar.engine.synthesis.inside").iterdir()
    files = {
        f"inside/{each.name}": each.read_bytes() for each in inside if each.name.endswith(".py")
    }
    try:
        outcome = run_sandboxed(
            [PYTHON, "-S", "-B", "-c", _START],
            files={**files, "compiled.py": compiled.source, "job.json": json.dumps(job)},
            environment={"PYTHONHASHSEED": "0"},
            limits=Limits(seconds=max(deadline - time.monotonic(), 0.1), output=16 << 20),
            cancel=cancel,
        )
    except SandboxError as error:
        refused = Check(None, str(error))
        return Evidence(compiled, refused if tests else Check(None, "none were given"), refused)
    findings = [json.loads(line) for line in outcome.stdout.split("\n")[:-1]]
    stopped = None if {"finished": True} in findings else _why_stopped(outcome)
    unreachable = f"{missing[0]} is not a function of the Python module" if missing else None
    unchecked = "a precondition cannot be checked at run time" if compiled.unchecked else None
    tested = _tests(
        [each for each in findings if "test" in each], len(tests), stopped or unreachable
    )
    timings = [each for each in findings if "size" in each]
    speed, largest = _speed(timings, list(methods), unreachable or unchecked or stopped)
    # No body can mend a test that breaks a precondition.
    faults = [each for each in findings if each.get("ending") in ("wrong", "slow", "crashed")]
    return Evidence(compiled, tested, speed, largest, _complaint(faults))


def _python_name(compiled: Compiled, method: str) -> str | None:
    names = compiled.functions
    qualified = (names[each] for each in names if each.rpartition(".")[2] == method)
    return names.get(method) or next(qualified, None)


def _literals(specification: Specification, goal: Routine) -> dict[str, Any]:
    """The numbers and letters that its preconditions name, then the letters of the rest."""

    def reached(kind: str) -> list[Any]:
        nodes = [part for clause in goal.node.clauses(kind) for part in clause.walk()]
        called = [
            specification.functions[each.value]
            for each in nodes
            if each.value in specification.functions
        ]
        names = sorted(
            {name for each in called for name in (each.name, *specification.reach(each))}
        )
        return nodes + [
            part for name in names for part in specification.functions[name].node.walk()
        ]

    before = reached("requires")
    letters = (
        each.value[1]
        for each in before + reached("ensures")
        if each.kind == "char" and len(each.value) == 3
    )
    numbers = (each.value.replace("_", "") for each in before if each.kind == "int")
    return {
        "numbers": [int(each) for each in numbers if each.isdecimal() and len(each) < 10],
        "letters": "".join(dict.fromkeys(letters)),
    }


def _why_stopped(outcome: Outcome) -> str:
    if outcome.exceeded == "time":
        return "the time ran out"
    if outcome.exceeded:
        return f"the run went past the sandbox's limit on {outcome.exceeded}"
    last_line = outcome.stderr.strip().rpartition("\n")[2][:200]
    return f"the run ended with status {outcome.exit_code}: {last_line}"


def _tests(findings: Sequence[Mapping[str, Any]], total: int, stopped: str | None) -> Check:
    if not total:
        return Check(None, "none were given")
    failures = [
        f"test {each['test']}: {each['message']}" for each in findings if each["ending"] != "passed"
    ]
    summary = f"{len(findings) - len(failures)} of {total} passed"
    if len(findings) < total:
        summary += f"; {total - len(findings)} were not run, as {stopped}"
    passed = False if failures else True if len(findings) == total else None
    return Check(passed, summary, tuple(failures[:_MOST_FAILURES]))


def _speed(
    findings: Sequence[Mapping[str, Any]], methods: Sequence[str], stopped: str | None
) -> tuple[Check, int | None]:
    if failures := [each for each in findings if each["ending"] != "returned"]:
        messages = tuple(f"size {each['size']:,}: {each['message']}" for each in failures)
        return Check(
            False, f"fails at size {min(each['size'] for each in failures):,}", messages
        ), None
    if stopped:
        return Check(None, stopped), None
    sizes = {
        name: [each["size"] for each in findings if each["method"] == name] for name in methods
    }
    if untimed := [name for name in methods if not sizes[name]]:
        return Check(None, f"no input was found that meets the preconditions of {untimed[0]}"), None
    largest = min(map(max, sizes.values()))
    limit = "" if largest == SIZES[-1] else ", the largest found that meets the preconditions"
    return Check(True, f"under {CALL_SECONDS} s a call up to size {largest:,}{limit}"), largest


def _complaint(faults: Sequence[Mapping[str, Any]]) -> str | None:
    failed = [f"- {each['message']}" for each in faults if "test" in each][:_MOST_FAILURES]
    slow = [f"- at size {each['size']:,}: {each['message']}" for each in faults if "size" in each]
    if failed:
        failed.insert(0, "It verifies, but it fails these tests:")
    if slow:
        slow.insert(0, "It verifies, but compiled to Python it does not cope with large inputs:")
        slow.append("Use loops in place of recursion, and an algorithm of lower complexity.")
    return "\n".join(failed + slow) or None
