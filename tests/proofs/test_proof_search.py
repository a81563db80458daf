"""Each technique proves a task, and fails on a twin whose claim is false."""

import time

import pytest

from insofar.core.dafny.toolchain import ensure_toolchain
from insofar.core.guard import judge
from insofar.search.proofs import complete_with
from insofar.search.proofs.server import Server

TOTAL = (
    "function Total(s: seq<int>): int { if s == [] then 0 else Total(s[..|s| - 1]) + s[|s| - 1] }\n"
)
SORTED = "forall p, q :: 0 <= p < q < a.Length ==> a[p] <= a[q]"

# The task, a part of the proof that it needs, and the change that makes its twin false.
TASKS = {
    "polynomial": (
        """method M(n: nat) returns (s: int) ensures s == n * n {
        s := 0; var odd := 1; for i := 0 to n { s := s + odd; odd := odd + 2; } }""",
        "odd == 2 * i + 1",
        ("odd + 2", "odd + 3"),
    ),
    "accumulator over a slice": (
        TOTAL
        + """method M(s: seq<int>) returns (t: int) ensures t == Total(s) {
        t := 0; var i := 0; while i < |s| { t := t + s[i]; i := i + 1; } }""",
        "assert s[..i + 1]",
        ("i := 0", "i := 1"),
    ),
    "counter named like a bound variable": (
        """predicate Has(s: seq<int>, x: int) { exists i :: 0 <= i < |s| && s[i] == x }
        method M(s: seq<int>, x: int) returns (found: bool) ensures found <==> Has(s, x) {
        found := false; for i := 0 to |s| { found := found || s[i] == x; } }""",
        "invariant",
        ("found || ", ""),
    ),
    "frame": (
        """method M(a: array<int>) modifies a
        ensures forall k :: 0 <= k < a.Length ==> a[k] == old(a[k]) + 1 {
        for i := 0 to a.Length { a[i] := a[i] + 1; } }""",
        "== old(a[",
        ("a[i] + 1", "a[0] + 1"),
    ),
    "nested loops and a multiset": (
        f"""method M(a: array<int>) modifies a ensures {SORTED}
        ensures multiset(a[..]) == old(multiset(a[..])) {{
        for i := 0 to a.Length {{
          var least := i;
          for j := i to a.Length {{ if a[j] < a[least] {{ least := j; }} }}
          a[i], a[least] := a[least], a[i]; }} }}""",
        "multiset(a[..]) == old",
        None,
    ),
    "measure of a loop": (
        """method M(x: nat, y: nat) { var a: int, b: int := x, y;
        while a > 0 || b > 0 { if a > 0 { a := a - 1; } else { b := b - 1; } } }""",
        "decreases",
        ("b - 1", "b + 1"),
    ),
    "measure of a function": (
        "function Up(i: int, n: int): int { if i >= n then 0 else Up(i + 1, n) }",
        "decreases n - i",
        ("i + 1", "i - 1"),
    ),
    "induction": (
        TOTAL
        + "lemma Split(a: seq<int>, b: seq<int>) ensures Total(a + b) == Total(a) + Total(b) {}",
        "assert",
        ("+ Total(b)", "- Total(b)"),
    ),
    "lemma call": (
        """function Pow(n: nat): int { if n == 0 then 1 else 2 * Pow(n - 1) }
        lemma Big(n: nat) ensures Pow(n) > n { if n > 0 { Big(n - 1); } }
        method M(k: nat) { assert Pow(k) > k; }""",
        "Big(k);",
        ("assert Pow(k) > k", "assert Pow(k) > k + 1"),
    ),
}


@pytest.fixture(scope="module")
def server():
    with Server(ensure_toolchain()) as started:
        yield started


def accepted(task, text):
    return judge(ensure_toolchain(), task, text, proof_only=True, timeout=300).accepted


@pytest.mark.parametrize("name", TASKS)
def test_the_search_finds_a_proof_that_the_guard_accepts(server, name):
    task, needed, _ = TASKS[name]
    attempt = complete_with(server, task, time.monotonic() + 300)
    assert attempt.verified and accepted(task, attempt.text)
    assert attempt.text.count(needed) > task.count(needed)


@pytest.mark.parametrize("name", [name for name in TASKS if TASKS[name][2]])
def test_a_false_twin_is_not_proved(server, name):
    task, _, change = TASKS[name]
    twin = task.replace(*change)
    assert twin != task and not complete_with(server, twin, time.monotonic() + 3).verified
