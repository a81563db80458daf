import dataclasses
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import insofar
from insofar.core.dafny.process import CancelledError, group_members, run_process
from insofar.core.dafny.runner import Symbol, verify
from insofar.core.dafny.toolchain import ensure_toolchain

GOOD = "lemma Good() { assert 1 < 2; }\n"
BAD = "lemma Bad() {\n  assert 2 < 1;\n}\n"
FAMILY = ["/bin/sh", "-c", 'sleep 100 & echo $$ > "$0.tmp"; mv "$0.tmp" "$0"; wait']
OWNER = """
import os, pathlib, sys, threading
from insofar.core.dafny.process import run_process, worker_threads
cancel = threading.Event()
with worker_threads(1, cancel) as pool:
    pool.submit(
        run_process, sys.argv[2:], folder=pathlib.Path(sys.argv[1]), environment=os.environ,
        timeout=100, cancel=cancel, scratch=True,
    ).result()
"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def run(command, folder, timeout=60, **limits):
    return run_process(command, folder=folder, environment=os.environ, timeout=timeout, **limits)


@pytest.fixture(scope="module")
def good_run():
    return verify(ensure_toolchain(), GOOD, timeout=60)


def test_accepts_a_proof(good_run):
    assert good_run.accepts(["Good"])
    assert not good_run.accepts(["Good", "Missing"])


@pytest.mark.parametrize(
    "change",
    [
        {"exit_code": 4},
        {"exceeded": "time"},
        {"trailer": None},
        {"trailer": "Dafny program verifier finished with 0 verified, 0 errors, 1 time out"},
        {"trailer": "Dafny program verifier finished with 1 verified, 10 errors"},
        {"symbols": None},
        {"symbols": {}},
        {"symbols": {"Good": Symbol("Correct", 0), "Other": Symbol("Inconclusive", 0)}},
    ],
)
def test_each_part_of_the_rule_is_needed(good_run, change):
    assert not dataclasses.replace(good_run, **change).accepts(["Good"])


def test_surroundings_do_not_change_a_failure(tmp_path, monkeypatch):
    folder = tmp_path / "té mp"
    folder.mkdir()
    (folder / "dfyconfig.toml").write_text('[options]\nfilter-symbol = "Good"\n')
    monkeypatch.chdir(folder)
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    monkeypatch.setenv("DOTNET_STARTUP_HOOKS", str(folder / "missing.dll"))
    result = verify(ensure_toolchain(), GOOD + BAD, timeout=60)
    assert not result.accepts([])
    assert {name: each.outcome for name, each in result.symbols.items()} == {
        "Good": "Correct",
        "Bad": "Errors",
    }
    assert [(each.line, each.column, each.is_error) for each in result.diagnostics] == [
        (3, 3, True)
    ]
    assert [path.name for path in folder.iterdir()] == ["dfyconfig.toml"]


def test_no_automatic_induction():
    text = """
    function Zero(n: nat): nat { if n == 0 then 0 else Zero(n - 1) }
    lemma IsZero(n: nat) ensures Zero(n) == 0 {}
    """
    assert verify(ensure_toolchain(), text, timeout=60).symbols["IsZero"].outcome == "Errors"


def test_wall_clock_ends_the_whole_group(tmp_path):
    assert run([*FAMILY, "group"], tmp_path, timeout=1).exceeded == "time"
    group = int((tmp_path / "group").read_text())
    assert eventually(lambda: not group_members(group))


def test_memory_cap_counts_children(tmp_path):
    hog = "import time; held = b'x' * (100 << 20); time.sleep(100)"
    command = ["/bin/sh", "-c", '"$0" -c "$1" & "$0" -c "$1" & wait', sys.executable, hog]
    assert run(command, tmp_path, memory=150 << 20).exceeded == "memory"


def test_cancel(tmp_path):
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(CancelledError):
        run(["sleep", "100"], tmp_path, cancel=cancel)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_us(tmp_path, number):
    scratch, report = tmp_path / "scratch", tmp_path / "group"
    scratch.mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", OWNER, scratch, *FAMILY, report],
        env={**os.environ, "PYTHONPATH": str(Path(insofar.__file__).parents[1])},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as owner:
        assert eventually(report.exists)
        group = int(report.read_text())
        assert len(group_members(group)) >= 2
        owner.send_signal(number)
        owner.wait(30)
    assert eventually(lambda: not group_members(group))
    assert number == signal.SIGINT or not scratch.exists()
