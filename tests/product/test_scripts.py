"""The set-up script, with a stand-in installer that can be held mid-way and killed."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INSTALLER = f"""#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
echo "installer output"
mkdir -p "$2/bin" && ln -s {shlex.quote(sys.executable)} "$2/bin/python" || exit 1
echo run >> "$HOME/installs"
while [ -e "$HOME/hold" ]; do sleep 0.02; done
"""
TOOLS = ("bash", "flock", "ln", "mkdir", "readlink", "rm", "sha256sum", "sleep")


@pytest.fixture
def home(tmp_path):
    home = tmp_path / "a home"
    checkout = home / "my checkout"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    shutil.copy(ROOT / "environment.yml", checkout)
    package = shutil.copytree(ROOT / "src/insofar", checkout / "src/insofar")
    (package / "core/version.py").write_text('VERSION = "copy"\n')
    (home / "bin").mkdir()
    for tool in TOOLS:
        (home / "bin" / tool).symlink_to(shutil.which(tool))
    (home / "bin/conda").write_text(INSTALLER)
    (home / "bin/conda").chmod(0o755)
    (home / "bin/insofar").symlink_to("../my checkout/scripts/insofar")
    return home


def start(home):
    return subprocess.Popen(
        [home / "bin/insofar", "--version"],
        cwd=home,
        env={"HOME": str(home), "PATH": str(home / "bin"), "PYTHONPATH": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(process):
    output, messages = process.communicate()
    assert (process.returncode, output) == (0, "insofar copy\n"), messages
    return messages


def start_and_hold(home):
    (home / "hold").touch()
    process = start(home)
    while not (home / "installs").exists() and process.poll() is None:
        time.sleep(0.02)
    return process


def installs(home):
    return len((home / "installs").read_text().split())


def test_the_environment_is_made_once_and_again_when_stale(home):
    (home / "argparse.py").write_text("raise SystemExit('the working folder was imported')")
    assert "making the environment" in finish(start(home))
    assert (finish(start(home)), installs(home)) == ("", 1)
    with (home / "my checkout/environment.yml").open("a") as description:
        description.write("  - more\n")
    finish(start(home))
    assert installs(home) == 2


def test_two_first_runs_share_one_install(home):
    first, second = start_and_hold(home), start(home)
    message = second.stderr.readline()
    (home / "hold").unlink()
    finish(first)
    finish(second)
    assert "waiting" in message
    assert installs(home) == 1


def test_a_killed_first_run_is_started_afresh(home):
    first = start_and_hold(home)
    os.killpg(first.pid, signal.SIGKILL)
    first.communicate()
    (home / "hold").unlink()
    finish(start(home))
    assert installs(home) == 2


def test_a_missing_installer_is_named(home):
    (home / "bin/conda").unlink()
    process = start(home)
    assert "micromamba, mamba or conda" in process.communicate()[1]
    assert process.returncode == 2
