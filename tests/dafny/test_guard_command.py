"""`insofar guard` and `insofar.guard`, on files as people save them."""

import json
from pathlib import Path

import pytest

import insofar
from insofar.cli import main

TASK = "// café\nlemma {:axiom} Given() ensures 1 > 2\n\nlemma Claim()\n\tensures 3 > 4\n{\n}\n"
PROOF = TASK.replace("{\n}", "{\n\tGiven();\n}")


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run(task, candidate, *flags):
        for name, content in (("my task.dfy", task), ("réponse.dfy", candidate)):
            if content is not None:
                Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return main(["guard", "my task.dfy", "réponse.dfy", *flags]), capfd.readouterr().out

    return run


def test_accepted_with_what_it_rests_on(command):
    status, output = command(TASK, "\ufeff" + PROOF.replace("\n", "\r\n"))
    assert status == 0
    assert output.splitlines()[:2] == [
        "accepted  réponse.dfy  proves my task.dfy, insofar as:",
        "  - my task.dfy:2: lemma `Given` has no body, so what it promises is assumed",
    ]


def test_a_refusal_quotes_its_line_and_obeys_no_escape(command):
    status, output = command(TASK, PROOF.replace("\tGiven();", "assume false; // \x1b[2J"))
    assert status == 1
    assert output.splitlines() == [
        "refused: `assume false;` is assumed, not proved",
        "  --> réponse.dfy:7:1",
        "   |",
        " 7 | assume false; // \\x1b[2J",
        "   | ^",
        "",
        "refused  réponse.dfy  1 reason",
    ]


def test_json_names_the_clause_that_dafny_did_not_prove(command):
    status, output = command(TASK, TASK, "--format", "json")
    document = json.loads(output)
    assert (status, document["schema"], document["verdict"]) == (1, 1, "refused")
    assert [(each["line"], each["column"]) for each in document["refusals"]] == [(5, 2)]
    assert [each["line"] for each in document["trust"]] == [2, 2]
    assert document["automatic_induction"] is False


def test_proof_only_refuses_code(command):
    task = "method M() returns (r: int) ensures r > 0 { r := 0; }"
    assert command(task, task.replace("0;", "1;"))[0] == 0
    assert command(task, task.replace("0;", "1;"), "--proof-only")[0] == 1


@pytest.mark.parametrize(
    ("task", "candidate", "status", "said"),
    [
        (None, PROOF, 2, "error  my task.dfy: "),
        (TASK, None, 2, "error  réponse.dfy: "),
        ("// nothing\n", PROOF, 2, "is empty"),
        ("lemma L() {", PROOF, 2, "my task.dfy:1:12: does not parse"),
        (
            'include "a.dfy"\n' + TASK,
            PROOF,
            2,
            'my task.dfy:1:1: `include "a.dfy"` is not supported',
        ),
        (TASK, PROOF.encode("utf-16"), 2, "save it as UTF-8"),
        (TASK, "", 1, "lacks the task's lemma `Given`, and 1 more"),
        (TASK, "Sure! Here is the proof.", 1, "does not parse"),
    ],
)
def test_bad_files_get_a_clear_result(command, task, candidate, status, said):
    found, output = command(task, candidate)
    assert found == status
    assert said in output


def test_no_toolchain_is_an_error(command, monkeypatch):
    monkeypatch.setenv("INSOFAR_CACHE_DIR", __file__)
    assert command(TASK, PROOF)[0] == 2


@pytest.mark.parametrize("arguments", [{"timeout": 0}, {"candidate_path": None}])
def test_bad_arguments_raise(arguments):
    with pytest.raises(insofar.InsofarError):
        insofar.guard(**{"task_path": "a.dfy", "candidate_path": "b.dfy", **arguments})
