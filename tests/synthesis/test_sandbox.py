"""Each wall of the sandbox, against files and a server that the test itself sets up."""

import socket
import subprocess
import threading
import uuid

import psutil
import pytest

from insofar.core.dafny.process import CancelledError
from insofar.sandbox import PYTHON, Limits, SandboxError, diagnose, jail, run_sandboxed


def run(code, *arguments, **options):
    return run_sandboxed([PYTHON, "-I", "-S", "-c", code, *map(str, arguments)], **options)


def test_it_gives_back_both_streams_and_the_status():
    code = "import sys; print(open('/input/a b/é.txt').read()); sys.stderr.write('no'); sys.exit(7)"
    outcome = run(code, files={"a b/é.txt": "café"})
    assert (outcome.exit_code, outcome.stdout, outcome.stderr) == (7, "café\n", "no")
    assert outcome.exceeded is None


def test_a_file_is_seen_only_if_it_is_named(tmp_path):
    (tmp_path / "note").write_text("private")
    code = "import sys; print(open(sys.argv[1]).read())"
    assert "FileNotFoundError" in run(code, tmp_path / "note").stderr
    assert run(code, tmp_path / "note", readable=[tmp_path]).stdout == "private\n"


def test_a_folder_is_changed_only_if_it_is_writable(tmp_path):
    code, target = "import sys; open(sys.argv[1], 'w').close()", tmp_path / "new"
    assert "Read-only" in run(code, "/input/new").stderr
    assert "Read-only" in run(code, target, readable=[tmp_path]).stderr
    assert not target.exists()
    assert run(code, target, writable=[tmp_path]).exit_code == 0
    assert target.exists()


def test_a_server_on_this_machine_cannot_be_reached():
    code = "import socket, sys; socket.create_connection(('127.0.0.1', int(sys.argv[1])), 5)"
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert "ConnectionRefusedError" in run(code, port).stderr
        assert subprocess.run([PYTHON, "-c", code, str(port)]).returncode == 0


def test_only_the_variables_given_are_passed_on(monkeypatch):
    monkeypatch.setenv("INHERITED", "1")
    code = "import os; print('INHERITED' in os.environ, os.environ['GIVEN'])"
    assert run(code, environment={"GIVEN": "a b"}).stdout == "False a b\n"


@pytest.mark.parametrize(
    ("code", "limits", "exceeded"),
    [
        ("import time; time.sleep(60)", Limits(seconds=0.3), "time"),
        ("print('x' * 5000)", Limits(output=1000), "output"),
        ("print('x' * 500)", Limits(output=1000), None),
    ],
)
def test_limits_end_the_run(code, limits, exceeded):
    outcome = run(code, limits=limits)
    assert outcome.exceeded == exceeded
    assert len(outcome.stdout) <= limits.output


def test_memory_and_disk_are_capped():
    limits = Limits(memory=100 << 20, disk=1 << 20)
    assert "MemoryError" in run("bytearray(200 << 20)", limits=limits).stderr
    assert "OSError" in run("open('big', 'wb').write(bytes(2 << 20))", limits=limits).stderr
    within = "bytearray(20 << 20); open('small', 'wb').write(bytes(1000))"
    assert run(within, limits=limits).exit_code == 0


def test_processes_are_capped():
    code = (
        "import subprocess, sys\n"
        "for each in [subprocess.Popen(['sleep', sys.argv[2]]) for _ in range(int(sys.argv[1]))]:\n"
        "    each.wait()"
    )
    many = run(code, 10, 60, limits=Limits(processes=4))
    # The kernel refuses an ordinary user's process; root's are counted from outside.
    assert many.exceeded == "processes" or "BlockingIOError" in many.stderr
    few = run(code, 2, 0.1, limits=Limits(processes=4))
    assert (few.exit_code, few.exceeded) == (0, None)


def test_no_process_outlives_the_call():
    mark = uuid.uuid4().hex
    code = (
        "import os, sys, time\n"
        "if os.fork() == 0:\n"
        "    os.setsid(); print('detached', flush=True); time.sleep(60)\n"
        "time.sleep(60)"
    )
    assert run(code, mark, limits=Limits(seconds=1.5)).stdout == "detached\n"
    left = [
        each for each in psutil.process_iter(["cmdline"]) if mark in (each.info["cmdline"] or ())
    ]
    _, alive = psutil.wait_procs(left, timeout=5)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


def test_it_can_be_cancelled():
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(CancelledError):
        run("import time; time.sleep(60)", cancel=cancel)


def test_an_input_may_not_be_named_outside_its_folder(tmp_path):
    with pytest.raises(ValueError, match="not a path inside"):
        run("", files={str(tmp_path / "escaped"): "x"})
    assert not (tmp_path / "escaped").exists()


def test_a_missing_program_is_an_ordinary_failure():
    outcome = run_sandboxed(["no-such-program"])
    assert outcome.exit_code == 127
    assert "cannot run no-such-program" in outcome.stderr


def test_with_no_bubblewrap_nothing_is_run(tmp_path, monkeypatch):
    assert diagnose().ok
    monkeypatch.setattr(jail.shutil, "which", lambda *_, **__: None)
    with pytest.raises(SandboxError, match="not installed"):
        run("import sys; open(sys.argv[1], 'w')", tmp_path / "ran", writable=[tmp_path])
    assert not (tmp_path / "ran").exists()
    assert not diagnose().ok


def test_a_bubblewrap_that_cannot_start_is_not_taken_for_a_failed_program(tmp_path, monkeypatch):
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho 'no user namespaces' >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setattr(jail, "find_bubblewrap", lambda: str(broken))
    with pytest.raises(SandboxError, match="no user namespaces"):
        run("")
