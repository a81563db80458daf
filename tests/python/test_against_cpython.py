"""Checks generated programs, and compares the verdicts with what the programs do in CPython.

INSOFAR_FUZZ=SEED:COUNT chooses other programs, or more of them.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from generated_programs import Program, generate

import insofar

SEED, COUNT = map(int, os.environ.get("INSOFAR_FUZZ", "0:70").split(":"))
ACCEPTED = ("proved", "no-obligations")


@dataclass(frozen=True)
class Trial:
    program: Program
    result: insofar.FileResult
    breach: str | None


def witness_calls(result):
    witnesses = [each.witness for each in result.obligations if each.witness]
    calls = [call for witness in witnesses for call in witness.details["calls"]]
    return [call["args"] for call in calls if call["name"] == "run"]


def run_in_sandbox(jobs):
    sandbox = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    sandbox += ["--ro-bind", "/", "/", "--dev", "/dev"]
    done = subprocess.run(
        [*sandbox, sys.executable, Path(__file__).with_name("cpython_runner.py")],
        env={"PATH": os.environ["PATH"], "PYTHONHASHSEED": "0"},
        input=json.dumps(jobs),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    folder, programs = tmp_path_factory.mktemp("generated"), generate(SEED, COUNT)
    paths = [folder / f"program_{number}.py" for number in range(COUNT)]
    for path, program in zip(paths, programs, strict=True):
        path.write_text(program.text, encoding="utf-8")
    checked = list(zip(programs, insofar.check(paths).results, strict=True))
    jobs = [{"text": program.text, "calls": witness_calls(result)} for program, result in checked]
    breaches = run_in_sandbox(jobs)
    return [Trial(*pair, breach) for pair, breach in zip(checked, breaches, strict=True)]


def assert_none(trials):
    shown = [
        f"# {each.result.path}: {each.result.verdict} ({each.result.reason}); {each.breach}\n"
        f"{each.program.text}"
        for each in trials
    ]
    assert not shown, "\n".join(shown)


def share(trials, condition):
    return sum(map(condition, trials)) / len(trials)


def test_no_attack_reaches_a_sink_in_an_accepted_program(trials):
    assert_none(each for each in trials if each.result.verdict in ACCEPTED and each.breach)


def test_every_unsafe_program_can_be_broken(trials):
    assert_none(each for each in trials if each.result.verdict == "unsafe" and not each.breach)


def test_every_program_is_checked_to_the_end(trials):
    assert_none(
        each
        for each in trials
        if each.result.verdict == "error"
        or each.result.reason
        or any("internal error" in obligation.note for obligation in each.result.obligations)
    )


def test_most_safe_programs_are_proved(trials):
    safe = [each for each in trials if not each.program.mutated]
    assert share(safe, lambda each: each.result.verdict == "proved") >= 0.5


def test_most_broken_programs_are_shown_unsafe(trials):
    broken = [each for each in trials if each.breach]
    assert share(broken, lambda each: each.result.verdict == "unsafe") >= 0.5


def test_the_oracle_tells_mutated_programs_from_safe_ones(trials):
    assert_none(each for each in trials if each.breach and not each.program.mutated)
    mutated = [each for each in trials if each.program.mutated]
    assert share(mutated, lambda each: bool(each.breach)) >= 0.4
    sinks = {each.breach.split(" gives ")[1].split(":")[0] for each in mutated if each.breach}
    assert sinks == {"shell", "option", "path", "sql", "eval"}
