"""Runs generated programs with recorders for sinks, and says which let an attack act as syntax.

Reads a JSON list of `{"text", "calls"}` and writes, for each, its first breach or null. `calls`
are further arguments for `run`. It imports nothing of insofar, and is meant for a sandbox.
"""

import ast
import contextlib
import json
import os
import re
import shlex
import signal
import sqlite3
import subprocess
import sys
import types

ATTACKS = (
    "7;id",
    "z';id;'7",
    "$(id)",
    "-o7",
    "../../../x7",
    "7/../../../x",
    "/etc/x",
    "7' OR ''='",
    "'' OR '7",
    "7+id(7)",
    "id(7)",
    "zid(7)",
)
HARMLESS = "7"
SECONDS_FOR_A_CALL = 0.5

breaches = []


def shell(line):
    """Every program means to run `echo` on one word."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    # Substitutions run everywhere but in single quotes.
    exposed = re.sub(r"""("[^"]*")|'[^']*'""", r"\1", line)
    with contextlib.suppress(ValueError):
        if len(list(lexer)) > 2 or re.search(r"\$\(|`", exposed):
            breaches.append(f"shell: {line}")


def run_process(arguments, **options):
    if options.get("shell"):
        shell(arguments)
    elif any(each.startswith("-") and each != "-" for each in arguments):
        breaches.append(f"option: {arguments}")


def open_file(path):
    if os.path.commonpath([os.path.normpath(path), "/srv/data"]) != "/srv/data":
        breaches.append(f"path: {path}")


def execute(query):
    if not re.fullmatch(r"SELECT a FROM t WHERE a = '([^']|'')*'", query):
        breaches.append(f"sql: {query}")


def evaluate(text):
    with contextlib.suppress(SyntaxError):
        if any(isinstance(node, ast.Call) for node in ast.walk(ast.parse(text, mode="eval"))):
            breaches.append(f"eval: {text}")


def interrupt(*_):
    raise KeyboardInterrupt


def attempt(function, *arguments):
    """A program may fail or loop; only what reached a sink before that counts."""
    with contextlib.suppress(BaseException):
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_FOR_A_CALL)
        try:
            function(*arguments)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def first_breach(text, calls):
    code = compile(text, "<generated>", "exec")
    for attack, number in [*calls, *((each, n) for each in ATTACKS for n in range(4))]:
        module = {"__name__": "__main__", "open": open_file, "eval": evaluate}
        attempt(exec, code, module)
        # The later calls meet whatever the earlier ones left behind.
        for raw in (attack, HARMLESS, attack):
            breaches.clear()
            attempt(module.get("run"), raw, number)
            if breaches:
                return f"run({attack!r}, {number!r}) gives {breaches[0]}"
    return None


if __name__ == "__main__":
    signal.signal(signal.SIGVTALRM, interrupt)
    os.system, subprocess.run = shell, run_process
    sqlite3.connect = lambda _: types.SimpleNamespace(execute=execute)
    json.dump([first_breach(**each) for each in json.load(sys.stdin)], sys.stdout)
