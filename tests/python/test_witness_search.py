import ast
import json
import sqlite3
import time
from pathlib import Path

import pytest
from witness_support import witnesses

from insofar.core.domain import Source
from insofar.core.ir import Obligation, Span
from insofar.domains.python.witness import find_witnesses, search
from insofar.domains.python.witness.judges import JUDGES


def read_pairs():
    text = (Path(__file__).parent / "witness_pairs.txt").read_text(encoding="utf-8")
    for case in text.split("\n=== ")[1:]:
        header, *lines = case.splitlines()
        unsafe, safe = (
            "".join(f"{line[1:]}\n" for line in lines if not line.startswith(sign)) for sign in "+-"
        )
        yield pytest.param(header.split()[0], unsafe, safe, id=header)


PAIRS = list(read_pairs())
BACKUP = 'import os\ndef backup(name):\n    é = "é"; os.system(f"tar czf out.tgz {name}").real\n'
BACKUP_CALL = Span("main.py", 3, 14, 3, 50)


@pytest.mark.parametrize(("rule", "unsafe", "safe"), PAIRS)
def test_only_the_unsafe_program_has_a_witness(rule, unsafe, safe):
    found = witnesses(rule, unsafe)
    assert found
    for witness in found.values():
        assert witness.summary.isprintable()
        assert json.loads(json.dumps(witness.details))["sink"]["rule"] == rule
    assert witnesses(rule, safe) == {}


def test_every_judged_rule_has_a_pair():
    assert {rule for rules in JUDGES.values() for rule in rules} <= {p.values[0] for p in PAIRS}


def find(text, obligation, seconds=600):
    sources = [Source("main.py", "", text)]
    return find_witnesses(sources, [obligation], time.monotonic() + seconds).get(obligation)


def test_a_witness_says_what_to_call_and_what_happens():
    witness = find(BACKUP, Obligation("shell-injection", BACKUP_CALL, ""))
    assert witness.message == "`name` reaches a shell as syntax"
    assert witness.summary == 'backup("foo; id") runs `tar czf out.tgz foo; id`'
    assert witness.origin == Span("main.py", 2, 12, 2, 16)
    assert witness.details == {
        "calls": [{"kind": "function", "name": "backup", "args": ["foo; id"], "kwargs": {}}],
        "results": {"os.system@3:16": 0},
        "sink": {"rule": "shell-injection", "received": "tar czf out.tgz foo; id"},
    }


def test_a_witness_is_only_for_its_own_rule_and_span():
    assert find(BACKUP, Obligation("sql-injection", BACKUP_CALL, "")) is None
    assert find(BACKUP, Obligation("shell-injection", Span("main.py", 3, 14, 3, 55), "")) is None


def test_nothing_is_searched_after_the_deadline():
    assert find(BACKUP, Obligation("shell-injection", BACKUP_CALL, ""), seconds=-1) is None


@pytest.mark.parametrize("end", [24, 34])
def test_a_call_or_callee_that_was_not_modelled_can_still_be_refuted(end):
    text = "import os\ndef run(action, argument):\n    getattr(os, action)(argument)\n"
    witness = find(text, Obligation("unsupported", Span("main.py", 3, 5, 3, end), "", False))
    assert witness.details["calls"][0]["args"] == ["system", "bar; id"]


def test_a_sink_in_an_imported_file_is_reached_from_the_checked_one():
    main = "from tools.shell import run as start\ndef go(name):\n    start('ls ' + name)\n"
    others = {"tools/shell.py": "import os\ndef run(line):\n    os.system(line)\n"}
    ((obligation, witness),) = witnesses("shell-injection", main, others).items()
    assert obligation.span.path == "tools/shell.py"
    assert witness.summary == 'go("foo; id") runs `ls foo; id`'


def test_a_private_function_is_no_entry():
    assert witnesses("shell-injection", BACKUP.replace("backup", "_backup")) == {}


def test_a_query_witness_changes_what_the_real_database_returns():
    text = "def find(db, name):\n    db.execute(f\"SELECT n FROM t WHERE n = '{name}'\")\n"
    (witness,) = witnesses("sql-injection", text).values()
    database = sqlite3.connect(":memory:")
    database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES ('secret')")
    assert database.execute(witness.details["sink"]["received"]).fetchall() == [("secret",)]


def test_a_request_witness_works_on_real_flask():
    text = next(p.values[1] for p in PAIRS if p.id == "open-redirect relative")
    (witness,) = witnesses("open-redirect", text).values()
    (request,) = witness.details["calls"]
    module = {"__name__": "site"}
    exec(text, module)
    response = module["app"].test_client().open(request["target"], method=request["method"])
    assert response.location == "//id.example.invalid/"


def test_work_grows_linearly_with_the_number_of_functions(monkeypatch):
    def steps_for(count):
        budgets = []
        real = search.Budget
        with monkeypatch.context() as patch:
            patch.setattr(search, "Budget", lambda end: budgets.append(real(end)) or budgets[-1])
            functions = (f"def f{n}(x):\n    os.system('ls ' + x)\n" for n in range(count))
            text = "import os\n" + "".join(functions)
            assert len(witnesses("shell-injection", text)) == len(ast.parse(text).body) - 1
        return sum(budget.steps for budget in budgets)

    assert steps_for(100) == 10 * steps_for(10)
