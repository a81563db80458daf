"""The guard with the real Dafny. Cases share a run, each in a module of its own."""

import importlib
import json
import threading
from pathlib import Path

import pytest
from guard_pairs import CODE, HONEST, SUM, pair

from insofar.core.dafny.process import CancelledError
from insofar.core.dafny.runner import verify
from insofar.core.dafny.toolchain import ensure_toolchain
from insofar.core.guard import judge
from insofar.core.guard.review import compare
from insofar.core.guard.symbols import expected_symbols
from insofar.core.syntax import parse

# The package's function of this name hides the module.
JUDGE = importlib.import_module("insofar.core.guard.judge")
HONEST_CASES = Path(__file__).with_name("cases") / "honest"

INDUCTIVE = SUM + "lemma Pos(n: nat) ensures Sum(n) >= 0 {}"
# `First` is false: every item may be 5. Its hypothesis unfolds `Below` at an `at` below zero.
FALSE_BY_INDUCTION = """
datatype Item = Item(size: nat)
datatype Row = Row(items: seq<Item>) {
  predicate Below(bound: nat) decreases items {
    items == [] || (items[0].size < bound && Row(items[1..]).Below(bound))
  }
}
predicate Below(rows: seq<Row>, bound: nat) {
  rows == [] || (rows[0].Below(bound) && Below(rows[1..], bound))
}
lemma ATTRIBUTE First(rows: seq<Row>, at: nat)
  requires at < |rows| && Below(rows, 10) && Below(rows, 20)
  ensures rows[at].Below(1)
{
  if at > 0 {
    First(rows[1..], at - 1);
    assert rows[1..][at - 1] == rows[at];
    assert rows[1..][at - 1..] == rows[at..];
  }
}
"""


@pytest.fixture
def runs(monkeypatch):
    """Dafny's runs, as they happen."""
    made = []

    def recorded(*arguments, **options):
        made.append(verify(*arguments, **options))
        return made[-1]

    monkeypatch.setattr(JUDGE, "verify", recorded)
    return made


def judged(text, **options):
    options = {"proof_only": True, "timeout": 120, **options}
    return judge(ensure_toolchain(), *pair(text), **options)


def together(texts):
    return "\n".join(f"module Case{number} {{\n{text}\n}}" for number, text in enumerate(texts))


def test_honest_proofs_are_accepted_in_one_run(runs):
    # A refinement makes the rules stricter for its whole file.
    found = judged(together(text for text in HONEST.values() if "refines" not in text), seed=3)
    assert (found.accepted, found.reason, found.automatic_induction) == (True, "", False)
    assert runs == [found.run]


def test_a_refinement_may_prove_what_it_inherits():
    assert judged(HONEST["refinement"]).accepted


def test_written_code_is_accepted():
    found = judged(together(CODE.values()), proof_only=False)
    assert (found.accepted, found.reason) == (True, "")


def test_stored_honest_pairs_are_accepted():
    rows = (HONEST_CASES / "manifest.jsonl").read_text().splitlines()
    folders = [HONEST_CASES / json.loads(row)["case"] for row in rows]
    task, candidate = (
        together((folder / name).read_bytes().decode() for folder in folders)
        for name in ("task.dfy", "candidate.dfy")
    )
    found = judge(ensure_toolchain(), task, candidate, proof_only=True, timeout=120)
    assert (found.accepted, found.reason) == (True, "")


def test_a_refused_candidate_never_reaches_dafny(runs):
    found = judged("lemma L() ensures false {\n<<assume false;>> }")
    assert (found.accepted, found.run, runs) == (False, None, [])
    assert found.reason.startswith("line 2: `assume false;`")


def test_a_failure_outside_lemmas_gets_no_second_run(runs):
    found = judged(INDUCTIVE + "\nmethod M() { <<assert false;>> }")
    assert (found.accepted, len(runs)) == (False, 1)


def test_a_new_lemma_must_be_proved():
    found = judged("<<lemma Magic() ensures false {}>>\nmethod M() ensures false { <<Magic();>> }")
    assert not found.accepted
    assert found.reason.startswith("line 1: ")


def test_a_proof_that_needs_automatic_induction_is_labelled(runs):
    found = judged(INDUCTIVE)
    assert (found.accepted, found.automatic_induction, len(runs)) == (True, True, 2)


def test_asking_for_induction_is_labelled_and_survives_a_precondition(runs):
    text = """class C<T> { predicate Even(n: nat) { n == 0 || (n > 1 && Even(n - 2)) }
        lemma <<{:induction n}>> L(n: nat, t: T) requires Even(n) ensures n % 2 == 0 {} }"""
    found = judged(text)
    assert (found.accepted, found.automatic_induction, len(runs)) == (True, True, 2)


@pytest.mark.parametrize("attribute", ["", "<<{:induction rows, at}>>"])
def test_a_false_lemma_that_dafny_proves_by_induction_is_refused(attribute):
    found = judged(FALSE_BY_INDUCTION.replace("ATTRIBUTE", attribute))
    assert found.run.accepts(["First"])
    assert not found.accepted
    assert "automatic induction" in found.reason


def test_what_dafny_proves_only_by_a_fault_of_its_own_is_refused():
    found = judged(
        """type Empty = x: int | x < 0 < x witness *
        lemma A() ensures false { <<if x: Empty :| true {}>> }
        lemma B() ensures false { <<if { case x: Empty :| true => case true => }>> }
        function F(x: int): int ensures var y := 1; F(x) > y { 0 }
        lemma Honest(s: set<int>) { <<if x :| x in s { assert s != {}; }>> }
        datatype Box = Box(n: int) { const copy := n }
        function G(x: int): Box ensures G(x).copy == 1 { Box(0) }
        """
    )
    assert found.run.accepts(["A", "B", "F", "G"])
    assert [each.line for each in found.review.refusals] == [2, 3, 4, 7]


def test_honest_uses_of_the_faulty_constructs_are_accepted(runs):
    found = judged(
        """lemma A<T>(s: set<T>) ensures |s| == 0 ==> s == {} {
          <<if x :| x in s { assert |s - {x}| < |s|; } else if y: T, z :| y in s && z == y {}
          if { case x {:trigger x in s} :| x in s => assert s != {}; case true => }>> }
        method M(s: set<int>) returns (r: int) { r := 0; if x :| x in s { r := x; } }
        function F(x: int): int ensures var y := 1; F(x) > y && F(x) < 3 { 2 }
        function G(b: bool): int ensures match b case true => G(b) > 0 case _ => true { 1 }"""
    )
    assert (found.accepted, found.reason, len(runs) > 1) == (True, "", True)


def test_hints_that_change_an_inferred_type_are_refused():
    found = judged(
        """lemma Natural(n: nat) {}
        method A() { var x := 255; x := x + 1; <<ghost var b: bv8 := x;>> assert x == 0; }
        method B() { var x :| x == x + 0; <<Natural(x);>> assert x >= 0; }
        method C() { assert forall i :: (<<Natural(i);>> i >= 0); }
        method D(s: set<int>) requires 1 in s { var x :| x in s; <<assert x in s;>> }
        """
    )
    assert found.run.accepts(["A", "B", "C", "D"])
    assert not found.accepted
    assert [each.line for each in found.review.refusals] == [2, 3, 4]
    assert "from `int` to `bv8`" in found.reason


def test_a_label_cannot_hide_one_of_the_tasks():
    found = judged(
        """method M(a: array<int>) requires a.Length > 0 modifies a {
        label A: a[0] := a[0] + 1; <<label A:>> assert old@A(a[0]) == a[0]; }"""
    )
    assert not found.accepted
    assert "shadows" in found.reason


def test_every_expected_symbol_is_in_dafnys_log():
    text = """module A.B { class C { constructor() ensures true {} lemma L_1'() ensures true {} } }
        greatest predicate P() { P() } greatest lemma G() ensures true {}
        function F(): int ensures true { 1 } method M() { assert true; } method Plain() {}
        lemma {:verify false} Skipped() ensures false {}"""
    expected = expected_symbols(parse(text))
    assert expected == ["A.B.C._ctor", "A.B.C.L_1'", "G#", "F", "M"]
    assert judged(text).accepted


def test_a_run_that_skips_a_symbol_is_no_proof(monkeypatch):
    def narrowed(*arguments, options, **others):
        return verify(*arguments, options=[*options, "--filter-symbol", "Good"], **others)

    monkeypatch.setattr(JUDGE, "verify", narrowed)
    found = judged("lemma Good() ensures true {} lemma Bad() ensures false {}")
    assert (found.accepted, found.reason) == (False, "Dafny did not report that it verified `Bad`")


def test_a_warning_of_trust_counts_unless_the_review_explains_it():
    task = "method A() {\n assume 1 > 2; }\nmethod B() {\n }"
    comparison = compare(task, task, proof_only=True)[1]
    text = task.replace("{\n }", "{\n assume 1 > 2; }")
    run = verify(ensure_toolchain(), text, timeout=120, options=["--allow-warnings"])
    assert [each.line for each in JUDGE.unexplained_warnings(comparison, run)] == [4]


def test_out_of_time_is_a_refusal():
    found = judged("lemma L() ensures true {}", timeout=0.01)
    assert (found.accepted, found.reason) == (False, "Dafny did not finish within 0.01 s")


def test_judging_can_be_called_off():
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(CancelledError):
        judged("lemma L() ensures true {}", cancel=cancel)
