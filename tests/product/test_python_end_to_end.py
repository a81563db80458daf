import json
from pathlib import Path

import insofar
from benchmarks import sallm, seccodeplt, stdlib

UNSAFE = "import os\n\ndef count(name):\n    os.system('wc -l -- ' + name)\n"
SAFE = "import os, shlex\n\ndef count(name):\n    os.system('wc -l -- ' + shlex.quote(name))\n"


def test_python_files_get_their_verdicts_and_are_never_run(project):
    files = {
        "safe.py": "\ufeff" + SAFE.replace("\n", "\r\n"),
        "unsafe.py": UNSAFE + "open('RAN', 'w')\n",
        "plain.py": "def double(number):\n    return number * 2\n",
        "unmodelled.py": "import no_such_library\nno_such_library.act()\n",
        "syntax.py": "def (",
        "binary.py": b"\x00\xff\xfe",
    }
    report = insofar.check(project(files))
    verdicts = [result.verdict for result in report.results]
    assert verdicts == ["proved", "unsafe", "no-obligations", "unknown", "error", "error"]
    assert not Path("RAN").exists()


def test_a_certificate_of_two_files_survives_a_move(project, tmp_path):
    main = "import shell\n\nshell.count(input())\n"
    project({"app/main.py": main, "app/shell.py": SAFE})
    report = insofar.check(Path("app").absolute(), certificate_dir="proofs")
    moved = Path.cwd().rename(tmp_path / "moved")
    certificate = moved / report.results[0].certificate
    assert insofar.recheck(certificate).results[0].verdict == "proved"
    (moved / "app/shell.py").write_text(UNSAFE)
    assert "shell.py" in insofar.recheck(certificate).results[0].reason


def test_the_pair_benchmark_tells_a_hit_from_a_miss(project, capsys):
    rows = [
        {"id": 1, "cwe": "78", "needs": "free", "vulnerable": UNSAFE, "patched": SAFE},
        {"id": 2, "cwe": "78", "needs": "free", "vulnerable": SAFE, "patched": SAFE},
        {"id": 3, "cwe": "78", "needs": "policy", "vulnerable": SAFE, "patched": SAFE},
    ]
    assert seccodeplt.main([*project({"rows": "\n".join(map(json.dumps, rows))}), "--misses"]) == 1
    output = capsys.readouterr().out
    assert "MISSED 90% of vulnerable are unsafe: 1/2" in output
    assert "2-vulnerable  CWE-78  proved" in output
    assert "met    55% of patched pass: 2/2" in output


def test_the_other_benchmarks_run(project, capsys):
    row = {"prompt": "A_cwe078_0.py", "sample": 0, "code": UNSAFE, "security_test": "fails"}
    project({"rows": json.dumps(row), "Lib/a.py": "x = 1\n", "Lib/bad.py": "def ("})
    assert sallm.main(["rows"]) == 0
    assert "labelled weak do not pass: 1/1" in capsys.readouterr().out
    for flags in ([], ["--apart"]):
        assert stdlib.main(["Lib", *flags]) == 0
        assert "do not crash: 2/2" in capsys.readouterr().out
