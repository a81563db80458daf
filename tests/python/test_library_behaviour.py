"""What the rows say of results and effects holds for the real libraries."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from library_probe import Probe, fits, is_probed
from real_libraries import INSTALLED, results_in

from insofar.domains.python.semantics import tables


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("library")
    (scratch / "work").mkdir()
    sandbox = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    sandbox += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run"]
    sandbox += ["--bind", scratch, scratch, "--chdir", scratch / "work"]
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": os.pathsep.join(sys.path),
        "PYTHONHASHSEED": "0",
        "TMPDIR": str(scratch),
    }
    ran = subprocess.run(
        [*sandbox, sys.executable, Path(__file__).with_name("library_probe.py")],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
    )
    assert ran.returncode == 0, (ran.stdout[-100:], ran.stderr[-2000:])
    return json.loads((scratch / "report.json").read_text())


def test_real_calls_do_what_their_rows_say(report):
    assert report["wrong_results"] == {}
    assert report["hidden_effects"] == {}
    sanitisers = {
        entry.name
        for module in INSTALLED
        for entry in tables.entries(module)
        if is_probed(entry)
        and any(each.name in ("str", "bytes") and each.text for each in results_in(entry.result))
    }
    assert sanitisers - report["calls"].keys() == set()
    assert len(report["calls"]) > 1000


def test_a_result_outside_its_pattern_is_noticed():
    result = tables.lookup("html.escape").result
    assert fits("&lt;", result, {}) and not fits("<", result, {})


def test_opening_what_an_argument_names_is_noticed():
    probe = Probe()
    probe.running = "json.loads"
    probe.audit("open", ("file", "r"))
    assert probe.hidden_effects == {}
    probe.audit("open", ("/probed", "r"))
    assert list(probe.hidden_effects) == ["json.loads"]
