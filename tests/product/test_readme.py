import re
import shlex
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_first_command_proves_and_the_second_refutes_as_shown(cli):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    commands = re.findall(r"(?m)^scripts/insofar (check .*)$", readme)[:2]
    shutil.copytree(ROOT / "examples", "examples")
    first, second = (cli(*shlex.split(command)) for command in commands)
    assert (first.returncode, second.returncode) == (0, 1)
    assert first.stdout.startswith("proved")
    shown = re.search(r"(?s)```\n(unsafe\[.*?)```", readme)[1]
    assert second.stdout.startswith(shown)
