"""Starting other programs."""

from __future__ import annotations

from ...semantics.readers.base import Mark
from .. import guards, results, sequences, sinks, texts
from ..library import Call
from ..registry import refines
from ..values import LIST, SEQUENCES, STR, Value, type_of


@refines("sys", "executable")
def _python(call: Call) -> Value:
    return texts.marked(call.m, STR, Mark.PYTHON)


@refines("subprocess", "run call check_call check_output Popen")
def _run(call: Call) -> Value:
    m, command = call.m, call["args"]

    def script(case: Value) -> Value:
        # With a list, the first element is the script and the others are its parameters.
        if not case.is_all(*SEQUENCES):
            return case
        parts = sequences.parts_of(m, case)
        return parts[0] if parts else sequences.any_item(m, case)

    def through_shell() -> None:
        sinks.check(m, "shell", m.cases(command, lambda atom: type_of(atom) in SEQUENCES, script))

    m.flow.branch(
        guards.truth(m, call["shell"]), through_shell, lambda: sinks.check(m, "argv", command)
    )
    return call.standard("args")


@refines("os", "execv execvp execl execlp spawnv spawnvp spawnl spawnlp")
@refines("asyncio", "create_subprocess_exec")
def _execute(call: Call) -> Value:
    m = call.m
    program = call.get("path") or call.get("file") or call["program"]
    listed = call.get("argv") or call.get("args")
    parts = sequences.parts_of(m, listed) if listed else tuple(call.rest.positional)
    more = sequences.contents(m, listed) if listed and parts is None else sequences.empty(m)
    if call.rest.more:
        more = sequences.many(m, call.rest.more())
    # Except for asyncio, the first argument is only the name that the program is told it has.
    skipped = call.entry.name.startswith("os.")
    given = sequences.listing(m, [program, *(parts or ())[skipped:]])
    rest = sequences.some_of(m, more)
    sinks.check(m, "argv", sequences.new(m, LIST, sequences.joined(m, given, rest)))
    call.apply_roles("path", "file", "program", "argv", "args")
    return results.make(call)
