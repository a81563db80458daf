"""`prove` as users run it."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import insofar
from insofar.core.dafny.toolchain import ensure_toolchain
from insofar.engine import proof_search
from insofar.search.proofs import Attempt

ROOT = Path(__file__).parents[2]
TASK = (ROOT / "examples" / "maximum.dfy").read_text()


@pytest.fixture
def run(tmp_path):
    def proved(text, **options):
        path = tmp_path / "task.dfy"
        path.write_bytes(text.encode())
        [result] = insofar.prove(path, **{"timeout": 300, **options}).results
        assert path.read_bytes() == text.encode()
        return result

    return proved


def test_only_the_needed_lines_are_added_in_the_files_own_style(tmp_path):
    task = (
        TASK.replace("  ", "\t")
        .replace("best := a[0];", "best := a[0]; // é😀")
        .replace("\n", "\r\n")
    )
    path, broken = tmp_path / "my tâsk.DFY", tmp_path / "broken.dfy"
    path.write_bytes(task.encode("utf-8-sig"))
    broken.write_text("method M( {}")
    options = ["--out", tmp_path / "out", "--format", "json", "--timeout", "300"]
    done = subprocess.run(
        [ROOT / "scripts" / "insofar", "prove", tmp_path, *options], capture_output=True
    )
    first, second = json.loads(done.stdout)["results"]
    assert (done.returncode, first["verdict"], second["verdict"]) == (2, "error", "proved")
    assert [each.name for each in (tmp_path / "out").iterdir()] == [path.name]
    lines = Path(second["dafny_file"]).read_bytes().decode().splitlines(keepends=True)
    added = [each for each in lines if each.startswith("\t\tinvariant ") and each.endswith("\r\n")]
    assert len(added) == 3 and "".join(each for each in lines if each not in added) == task


def test_a_failure_names_what_is_left_and_keeps_the_useful_part(run, tmp_path):
    result = run(TASK.replace("a[k] == best", "a[k] > best"), out_dir=tmp_path / "out", timeout=12)
    [left] = [each for each in result.obligations if each.status != "proved"]
    assert (result.verdict, left.rule, left.span.line) == ("unknown", "postcondition", 5)
    assert "invariant" in result.patch and not (tmp_path / "out").exists()


def test_the_tasks_own_trust_is_an_assumption(run):
    result = run("lemma L(x: int) ensures x > 0 { assume {:axiom} x > 1; }")
    assert result.verdict == "proved" and "x > 1" in result.assumptions[0]


def test_the_search_is_not_trusted(monkeypatch):
    task = "lemma L() ensures false {}"
    cheat = task.replace("{}", "{ assume false; }")
    monkeypatch.setattr(proof_search, "complete_with", lambda *_: Attempt(cheat, True, cheat))
    search = proof_search.SearchFile(ensure_toolchain(), "t.dfy", task, 60)
    result = search.prepare(None)(float("inf"))
    assert (result.verdict, result.output) == ("unknown", task)


def test_a_solver_that_never_ends_is_stopped(run):
    fermat = """lemma L(a: nat, b: nat, c: nat) requires a > 0 && b > 0
    ensures a * a * a + b * b * b != c * c * c {}"""
    assert run(fermat, timeout=3).verdict == "unknown"


@pytest.mark.parametrize(
    ("text", "words"), [(" \n", "is empty"), ("method M() { x := 1; }", "unresolved identifier: x")]
)
def test_bad_input_is_an_error_that_names_its_cause(run, text, words):
    result = run(text)
    assert result.verdict == "error" and words in result.reason


def test_the_task_is_never_overwritten(run, tmp_path):
    with pytest.raises(insofar.InsofarError, match="would replace"):
        run(TASK, out_dir=tmp_path)


@pytest.mark.parametrize(
    ("reply", "verdict"), [("assert Big(1000 + 7);", "proved"), ("assume false;", "unknown")]
)
def test_a_model_is_asked_for_what_the_search_leaves(run, tmp_path, reply, verdict):
    task = """predicate Big(n: int) { n > 1000 && n % 53 == 0 }
    lemma L() ensures exists n :: Big(n) { }"""
    command = shlex.join(
        [sys.executable, "-c", f"print({task.replace('{ }', '{' + reply + '}')!r})"]
    )
    model = insofar.ModelOptions(name=f"command:{command}", transcript_dir=tmp_path, rounds=1)
    result = run(task, model=model)
    assert (result.verdict, result.model_calls > 0) == (verdict, True)
