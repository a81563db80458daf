"""`synthesize`, with the real Dafny and the real sandbox."""

import json
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import insofar

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "overdrawn.dfy"

# Each with a test that its body must pass.
SHAPES = {
    "equation": (
        """method Gap(a: int, b: int) returns (d: int)
        ensures a + d == b || b + d == a ensures d >= 0""",
        [3, 8],
        5,
    ),
    "search": (
        """method Find(s: seq<int>, x: int) returns (at: int)
        ensures at == -1 ==> x !in s
        ensures at != -1 ==> 0 <= at < |s| && s[at] == x
        ensures forall k :: 0 <= k < at <= |s| ==> s[k] != x""",
        [[4, 7, 7], 7],
        1,
    ),
    "map": (
        """method Squares(a: array<int>) returns (r: array<int>)
        ensures r.Length == a.Length && forall k :: 0 <= k < a.Length ==> r[k] == a[k] * a[k]""",
        [[2, -3]],
        [4, 9],
    ),
    "filter": (
        """method Evens(s: seq<int>) returns (r: seq<int>)
        ensures forall x :: x in r ==> x in s && x % 2 == 0
        ensures forall x :: x in s && x % 2 == 0 ==> x in r""",
        [[1, 2, 3, 4]],
        [2, 4],
    ),
    "fold": (
        """ghost function Fib(n: nat): nat { if n < 2 then n else Fib(n - 1) + Fib(n - 2) }
        method Fast(n: nat) returns (r: nat) ensures r == Fib(n)""",
        [80],
        23416728348467685,
    ),
    "sort": (
        """method Sort(s: seq<int>) returns (r: seq<int>) ensures multiset(r) == multiset(s)
        ensures forall i, j :: 0 <= i < j < |r| ==> r[i] <= r[j]""",
        [[3, 1, 2]],
        [1, 2, 3],
    ),
}
ROOTLESS = "method Root(n: nat) returns (r: int) ensures r * r == n {}"
SUM = "method Sum(n: nat) returns (r: int) ensures r == n + n && r >= 0\n"


@pytest.fixture
def run(tmp_path):
    def synthesized(text, **options):
        path = tmp_path / "spec.dfy"
        path.write_bytes(text.encode())
        result = insofar.synthesize(path, **{"timeout": 300, **options})
        assert path.read_bytes() == text.encode()
        return result

    return synthesized


@pytest.mark.parametrize("shape", SHAPES)
def test_a_body_follows_from_the_shape_of_its_specification(run, shape):
    text, arguments, expected = SHAPES[shape]
    result = run(text, tests=[{"args": arguments, "expected": expected}])
    assert (result.verdict, result.origin, result.weaknesses) == ("proved", "derived", ())
    assert (result.tests.passed, result.emitter) == (True, "insofar")


def test_a_specification_that_cannot_be_met_gets_no_code(run, tmp_path):
    result = run(ROOTLESS, out_dir=tmp_path / "out")
    assert (result.verdict, result.dafny, result.python) == ("unknown", None, None)
    assert not (tmp_path / "out").exists()


def test_the_command_writes_a_module_and_reports_three_figures(tmp_path):
    spec = tmp_path / "my spéc.DFY"
    spec.write_bytes(EXAMPLE.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    options = [
        "--tests",
        EXAMPLE.with_suffix(".json"),
        "--out",
        tmp_path / "out",
        "--timeout",
        "300",
    ]
    command = [ROOT / "scripts" / "insofar", "synthesize", spec, *options, "--format", "json"]
    [result] = json.loads(subprocess.check_output(command))["results"]
    assert [result[key] for key in ("verified", "passes_tests", "fast_enough")] == [True] * 3
    assert result["dafny"].startswith("// `insofar") and "\n" not in result["dafny"].replace(
        "\r\n", ""
    )
    assert insofar.guard(spec, result["dafny_file"]).accepted
    module = runpy.run_path(str(tmp_path / "out" / "my_spéc.py"))
    assert module["Overdrawn"]([1, -2]) is True
    with pytest.raises(module["PreconditionError"]):
        module["Balance"]([1], 2)


@pytest.mark.parametrize(
    ("clauses", "kind"),
    [
        ("ensures forall i, j :: 0 <= i < j < |r| ==> r[i] <= r[j]", "constant"),
        ("ensures multiset(r) == multiset(s)", "identity"),
        ("requires |s| < 0 ensures |r| > |s|", "contradictory"),
    ],
)
def test_a_weak_specification_is_flagged(run, clauses, kind):
    result = run(f"method Sort(s: seq<int>) returns (r: seq<int>) {clauses} {{}}")
    assert [each.kind for each in result.weaknesses] == [kind]
    assert result.verified != (kind == "contradictory")


def test_verified_code_that_fails_its_tests_is_not_called_proved(run):
    result = run(SUM, tests=[{"args": [2], "expected": 5}])
    assert (result.verdict, result.verified, result.tests.passed) == ("unknown", True, False)
    assert "Sum(2) returned 4, not 5" in result.tests.failures[0]


MODEL = """\
import sys
prompt = sys.stdin.read()
slow = "{ r := 0; for i := 0 to n * n * n {} r := 2 * n; }"
body = slow if "not 4" in prompt else "{ r := 0; }"
print(sys.argv[1] + ("{ r := 2 * n; }" if "took more than" in prompt else body))
"""


def test_failing_tests_and_time_outs_go_back_to_the_model(run, tmp_path):
    text = "method Twice(n: nat) returns (r: int) ensures r % 2 == 0\n"
    command = shlex.join([sys.executable, "-c", MODEL, text])
    model = insofar.ModelOptions(name=f"command:{command}", transcript_dir=tmp_path, rounds=3)
    result = run(text, tests=[{"args": [2], "expected": 4}], model=model)
    assert (result.origin, result.tests.passed, result.speed.passed) == ("model", True, True)
    assert "for i" not in result.dafny


@pytest.mark.parametrize(
    ("text", "tests", "words"),
    [
        ("", None, "is empty"),
        ("method M( {}", None, "does not parse"),
        ("method M() returns (r: int) ensures r == nowhere", None, "nowhere"),
        ("method M() returns (r: int) { r := 1; }", None, "no method to write"),
        (SUM, [{"args": ["2"], "expected": 4}], "test 1: '2' is not of the type nat"),
        (SUM, [{"args": [], "expected": 4}], "takes 1"),
        (SUM, "absent.json", "absent.json"),
    ],
)
def test_bad_input_is_an_error_that_names_its_cause(run, text, tests, words):
    result = run(text, tests=tests)
    assert result.verdict == "error" and words in result.reason


def test_the_specification_is_never_overwritten(run, tmp_path):
    with pytest.raises(insofar.InsofarError, match="would replace an input"):
        run(SUM, out_dir=tmp_path)
