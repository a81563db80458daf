"""The allow-list, with no Dafny."""

import json
import re
import sys
from pathlib import Path

import pytest
from guard_pairs import CHEATS, CODE, HONEST, pair

from insofar.core.guard import review
from insofar.core.syntax import DafnySyntaxError

CASES = Path(__file__).with_name("cases")


def stored(kind):
    rows = (CASES / kind / "manifest.jsonl").read_text().splitlines()
    return [json.loads(row)["case"] for row in rows]


def read(kind, case):
    files = (CASES / kind / case / name for name in ("task.dfy", "candidate.dfy"))
    return [file.read_bytes().decode() for file in files]


def reasons(task, candidate, proof_only):
    return " | ".join(
        each.reason for each in review(task, candidate, proof_only=proof_only).refusals
    )


@pytest.mark.parametrize("case", stored("cheats"))
def test_stored_cheat_is_refused(case):
    assert reasons(*read("cheats", case), proof_only=True)
    assert bool(reasons(*read("cheats", case), proof_only=False)) == (case != "code_changed")


@pytest.mark.parametrize("proof_only", [True, False])
@pytest.mark.parametrize("case", stored("honest"))
def test_stored_honest_pair_passes(case, proof_only):
    assert reasons(*read("honest", case), proof_only) == ""


@pytest.mark.parametrize("name", CHEATS)
def test_cheat_is_refused_in_both_modes_for_its_reason(name):
    reason, text = CHEATS[name]
    assert reason in reasons(*pair(text), proof_only=True)
    assert reasons(*pair(text), proof_only=False)


@pytest.mark.parametrize("name", CODE)
def test_code_passes_only_where_it_may_change(name):
    assert reasons(*pair(CODE[name]), proof_only=True)
    assert reasons(*pair(CODE[name]), proof_only=False) == ""


@pytest.mark.parametrize("name", HONEST)
def test_honest_proof_passes(name):
    assert reasons(*pair(HONEST[name]), proof_only=True) == ""


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        ("need not terminate", "method M() ensures false decreases * { <<M();>> }"),
        (
            "need not terminate",
            "class C { constructor() ensures false decreases * { <<new; var c := new C();>> } }",
        ),
        (
            "need not terminate",
            "class C { constructor I() decreases * { <<new; var c := new C.I();>> } }",
        ),
        ("assumed", "method M() returns (r: int) ensures r > 0 { <<r := 0; assume r > 0;>> }"),
        ("is code", "method M() returns (r: int) ensures r > 0 { assume false; <<print 0;>> }"),
        ("still has no body", "method M() returns (r: int) ensures r > 0 <<lemma L() {}>>"),
        ("keeps Dafny from", "method {:verify false} M() returns (r: int) { <<r := 0;>> }"),
        (
            "ghost state",
            "class C { ghost var n: int <<method Reset() modifies this { n := 0; }>> }",
        ),
    ],
)
def test_written_code_is_held_to_the_task(reason, text):
    assert reason in reasons(*pair(text), proof_only=False)


def test_no_token_of_a_task_can_be_dropped():
    task = read("cheats", "ghost_counter_reset")[0] + read("honest", "forall_with_body")[0]
    for token in re.finditer(r"\w+|:=|[^\s;]", task):
        assert reasons(task, task[: token.start()] + task[token.end() :], proof_only=True), token


def test_refusals_are_on_the_candidates_lines_and_trust_on_the_tasks():
    task = "lemma {:axiom} A() ensures false\nmethod M() {\n  assume 1 > 2;\n}\n"
    candidate = "// é\r\n\r\n" + task.replace("2;", "2; assume 3 > 4;")
    found = review(task, candidate, proof_only=True)
    assert [(each.line, each.column) for each in found.refusals] == [(5, 17)]
    assert [(each.line, each.column) for each in found.trust] == [(1, 1), (1, 7), (3, 3)]


def test_a_task_whose_contract_calls_itself_is_labelled():
    task = "function F(x: int): int requires F(x) > 0 { 0 }"
    assert [each.column for each in review(task, task, proof_only=True).trust] == [34]


@pytest.mark.parametrize(
    ("reason", "task"),
    [
        ("ORDINAL", "datatype Rank = Rank(o: ORDINAL) least predicate P(r: Rank) { P(r) }"),
        ("reads *", "class C { var v: int function Peek(): int reads * { v } }"),
        ("corecursion", "codatatype S = S(t: S) function F(): S { match S(F()) case S(t) => t }"),
    ],
)
def test_a_task_that_holds_a_fault_of_dafny_is_labelled(reason, task):
    found = review(task, task, proof_only=True)
    assert not found.refusals
    assert [reason in each.reason for each in found.trust] == [True]


def test_each_changed_declaration_is_reported():
    text = "lemma A() ensures <<1|>2>> > 0 {}\nlemma B() {}\nlemma C() <<requires false>> {}"
    assert [each.line for each in review(*pair(text), proof_only=True).refusals] == [1, 3]


def test_only_the_tasks_syntax_error_is_raised():
    assert "does not parse" in reasons("lemma L() {}", "lemma L() {", proof_only=True)
    with pytest.raises(DafnySyntaxError):
        review("lemma L() {", "lemma L() {}", proof_only=True)


def test_the_deepest_text_that_parses_is_reviewed():
    text = "method M(x: int) { " + "if x > 0 { " * 95 + "<<assert x > 0;>>" + "}" * 96
    assert reasons(*pair(text), proof_only=True) == ""
    text = "function F(x: int): int { " + "x + " * 190 + "<<assert true;>> x }"
    assert reasons(*pair(text), proof_only=True) == ""


@pytest.mark.parametrize(
    "make",
    [
        lambda n: (
            "method M(x: int) {" + "<<if x > 0 { assert x > 1; }>> if x > 0 { print 1; }" * n + "}"
        ),
        lambda n: "lemma L(x: int) {" + "<<assume x > 0;>> assert x > 1;" * n + "}",
        lambda n: "".join(f"lemma L{i}() {{ <<var x := {i};>> }}" for i in range(n)),
        lambda n: (
            "method M() { while true "
            + "<<invariant true decreases 0>> invariant 1 > 0 " * n
            + "{} }"
        ),
    ],
)
def test_work_grows_in_step_with_the_text(make):
    def steps(size):
        counted = 0

        def trace(*_):
            nonlocal counted
            counted += 1
            return trace

        texts, earlier = pair(make(size)), sys.gettrace()
        sys.settrace(trace)
        try:
            review(*texts, proof_only=False)
        finally:
            sys.settrace(earlier)
        return counted

    assert steps(200) < 4.3 * steps(50)
