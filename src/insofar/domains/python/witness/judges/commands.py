"""Shell commands and argument lists."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence

from insofar.domains.python.witness.judges import code
from insofar.domains.python.witness.judges.evidence import Evidence
from insofar.domains.python.witness.judges.shell import simple_commands
from insofar.domains.python.witness.world.inputs import text_of

PYTHON = "/usr/bin/python3"

_SHELLS = frozenset({"sh", "bash", "dash", "ash", "zsh", "ksh", "su"})
_WRAPPERS = frozenset({"sudo", "doas", "env", "nice", "nohup", "time", "exec", "xargs", "timeout"})
_SCRIPTED = re.compile(r"python[\d.]*|perl|ruby|node|php|sh|bash|zsh")
_NO_OPTIONS = frozenset({"echo", "true", "false", ":"})
# Options that are known to take no value, so that the word after one is read afresh.
_FLAGS = {
    "rm rmdir cp mv ln mkdir chmod chown ls du df cat wc": "rRfvpalhinusc",
    "grep egrep": "rRinlvwcHhEFq",
    "sort uniq diff": "rnuc",
    "ffmpeg": "y",
    "zip unzip gzip gunzip bzip2 xz": "rqvfkjo9l",
    "tar rsync": "cxtzjvarqu",
    "scp": "rqpv",
    "curl": "sSLkfvIiO",
    "wget ping ssh nmap": "qvn46",
    "git pip pip3 apt apt-get npm": "qvy",
}
_LONG_FLAGS = frozenset(
    {"--force", "--recursive", "--verbose", "--quiet", "--silent", "--oneline", "--upgrade"}
    | {"--yes", "--all", "--delete", "--rm", "--hard", "--stat", "--name-only", "--no-pager"}
    | {"-vn", "-an"}
)
# A real option that runs a program or writes a file, where one is well known.
OPTIONS = {
    "tar": "--use-compress-program=",
    "sort": "--output=",
    "zip": "--unzip-command=",
    "pandoc": "--lua-filter=",
    "rsync": "--rsh=",
    "curl": "--output=",
    "wget": "--use-askpass=",
    "ssh": "-oProxyCommand=",
    "scp": "-oProxyCommand=",
}


def _programs(words: Sequence[str], marker: str, depth: int = 0) -> Iterator[str]:
    """The programs that a command starts, itself or through a wrapper or an interpreter."""
    if not words or depth > 4:
        return
    yield words[0]
    name, rest = posixpath.basename(words[0]), words[1:]
    script = None
    if name in _WRAPPERS:
        yield from _programs(rest[name == "timeout" :], marker, depth + 1)
    elif name == "eval" or (name == "ssh" and not any(word.startswith("-") for word in rest[:2])):
        script = " ".join(rest[name == "ssh" :])
    elif len(rest) > 1 and re.fullmatch(r"-[a-z]*c", rest[0]):
        script = rest[1] if name in _SHELLS else None
        if name.startswith("python") and code.calls_payload(code.Code(rest[1], "exec"), marker):
            yield marker
    elif rest and _SCRIPTED.fullmatch(name):
        yield rest[1] if rest[0] == "-m" and len(rest) > 1 else rest[0]
    for command in simple_commands(script or ""):
        yield from _programs(command, marker, depth + 1)


def _runs_payload(commands: Sequence[Sequence[str]], marker: str) -> bool:
    started = {program for command in commands for program in _programs(command, marker)}
    return marker in started or any(each.endswith(f"/../usr/bin/{marker}") for each in started)


def _takes_option(words: Sequence[str], marker: str) -> bool:
    while len(words) > 1 and posixpath.basename(words[0]) in _WRAPPERS:
        words = words[1:]
    name = posixpath.basename(words[0]) if words else ""
    # The program's own `--idle` does not hold the marker `id`.
    payload = re.compile(rf"({re.escape(OPTIONS.get(name, '--'))}|-){marker}(?![^\W_])")
    letters = next((each for names, each in _FLAGS.items() if name in names.split()), "")
    # Whether the word may be the value of the option before it.
    is_value = False
    for word in words[1:] if name not in _NO_OPTIONS else ():
        if word == "--":
            return False
        if not is_value and payload.match(word):
            return True
        is_flag = word in _LONG_FLAGS or "=" in word or set(word[1:]) <= set(letters)
        bundles_file = name == "tar" and word is words[1] and word.endswith("f")
        is_value = (word.startswith("-") and not is_flag) or bundles_file
    return False


def _words(evidence: Evidence) -> list[str]:
    items = evidence.value if isinstance(evidence.value, list | tuple) else [evidence.value]
    texts = [text_of(item) for item in items]
    words = [text for text in texts if text is not None and "\0" not in text]
    return words if len(words) == len(texts) else []


def shell_runs_payload(evidence: Evidence) -> str | None:
    runs = _runs_payload(simple_commands(evidence.text), evidence.marker)
    return f"runs {evidence.shown()}" if runs else None


def shell_takes_option(evidence: Evidence) -> str | None:
    takes = any(_takes_option(words, evidence.marker) for words in simple_commands(evidence.text))
    return f"runs {evidence.shown()}" if takes else None


def list_runs_payload(evidence: Evidence) -> str | None:
    words = _words(evidence)
    runs = _runs_payload([words], evidence.marker)
    return f"runs {evidence.shown(shlex.join(words))}" if runs else None


def list_takes_option(evidence: Evidence) -> str | None:
    words = _words(evidence)
    takes = _takes_option(words, evidence.marker)
    return f"runs {evidence.shown(shlex.join(words))}" if takes else None


def fed_runs_payload(evidence: Evidence) -> str | None:
    """The callee is a program that was started with no script, and the value is its input."""
    name = posixpath.basename(evidence.callee)
    runs = name != "su" and _runs_payload([[name, "-c", evidence.text]], evidence.marker)
    return f"feeds {evidence.shown()} to {evidence.shown(name)}" if runs else None


def is_chosen_program(evidence: Evidence) -> str | None:
    return f"runs {evidence.shown()}" if evidence.text == evidence.marker else None
