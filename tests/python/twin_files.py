"""Reads the pairs of programs in `twins/`.

A pair starts with `=== name`. A line that starts with `-` is only in the unsafe program, one with
`+` only in the safe one, and one with a blank in both. `=== name: unknown` says that the unsafe
program has no witness. Every program may use the modules of PRELUDE.
"""

from dataclasses import dataclass
from pathlib import Path

PRELUDE = "import ast, html, os, re, shlex, sqlite3, subprocess, sys\nfrom pathlib import Path\n"
FLASK = "import flask\nfrom flask import request\napp = flask.Flask(__name__)\n"


@dataclass(frozen=True)
class Twins:
    name: str
    safe: str
    unsafe: str
    unsafe_verdict: str


def read_all():
    for file in sorted(Path(__file__).with_name("twins").glob("*.txt")):
        for block in file.read_text(encoding="utf-8").split("=== ")[1:]:
            header, *lines = block.splitlines()
            name, _, verdict = header.partition(": ")
            start = PRELUDE + FLASK * ("@app." in block and "FastAPI" not in block)
            safe, unsafe = (
                start + "".join(f"{line[2:]}\n" for line in lines if not line.startswith(other))
                for other in "-+"
            )
            yield Twins(f"{file.stem}_{name}", safe, unsafe, verdict or "unsafe")
