"""Serves saved reports, and counts their lines."""

import shlex
import subprocess
from pathlib import Path

REPORTS = Path("/srv/reports")


def locate(name):
    path = (REPORTS / name).resolve()
    if not path.is_relative_to(REPORTS):
        raise ValueError(f"no such report: {name}")
    return path


def read_report(name):
    return locate(name).read_text()


def count_lines(name):
    command = f"wc -l {shlex.quote(str(locate(name)))}"
    return subprocess.check_output(command, shell=True, text=True)
