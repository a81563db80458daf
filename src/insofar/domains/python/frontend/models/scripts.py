"""A program that writes a script and then runs it passes code through the file system."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...semantics.readers.programs import PROGRAMS, program_name
from ...semantics.readers.programs import Kind as ProgramKind
from .. import outside
from ..machine import Machine
from ..registry import refines
from ..values import Const, Tag, Value, tags_of

if TYPE_CHECKING:
    from ..library import Call

_SUFFIXES = (".py", ".sh", ".bash", ".js", ".pl", ".rb", ".php", ".lua", ".c", ".cpp", ".java")


@refines("tempfile", "NamedTemporaryFile mkstemp mktemp")
@refines("builtins", "open")
@refines("pathlib.Path", "open write_text write_bytes")
def _open(call: Call) -> Value:
    m = call.m
    mode = call["mode"].text if "mode" in call.given else "w" * (call.short_name != "open")
    names = _words(m, call.receiver or call.first())
    is_script = call.entry.name.startswith("tempfile.") or any(w.endswith(_SUFFIXES) for w in names)
    if is_script and (mode is None or set(mode) & set("wax+")):
        m.knowledge.note("writes scripts")
    return call.standard()


def may_run_one(m: Machine, command: Value) -> bool:
    return any(
        word.endswith(_SUFFIXES) or PROGRAMS[program_name(word)].kind is ProgramKind.INTERPRETER
        for word in _words(m, command)
    )


def _words(m: Machine, value: Value) -> Iterator[str]:
    """The words that the program's own text contributes to a value."""
    for atom in outside.reachable(m, value.shape):
        if isinstance(atom, Const):
            yield from str(atom.value).split()
        elif Tag.PYTHON in tags_of(atom):
            yield "python"
    view = value.view
    if view and view.operation in ("pieces", "joined") and isinstance(view.detail, tuple):
        for piece in view.detail:
            yield from _words(m, piece)
    elif view and view.operation in ("text", "path", "resolved", "shell words"):
        yield from _words(m, view.base)
