"""Starting other programs."""

from __future__ import annotations

from insofar.core import ir

from ...semantics.properties import INHERITABLE
from ...semantics.readers.base import Mark
from .. import guards, heap, mappings, outside, results, sequences, sinks, texts
from ..library import Call
from ..machine import Machine
from ..registry import refines
from ..values import ARGUMENT, ITERATOR, LIST, NONE, SEQUENCES, STR, Named, Tag, Value, type_of


@refines("sys", "executable")
def _python(call: Call) -> Value:
    return texts.marked(call.m, STR.tagged(Tag.PYTHON), Mark.PYTHON)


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
        line = m.cases(command, lambda atom: type_of(atom) in SEQUENCES, script)
        sinks.command(m, line, shell=True, fed=_is_fed(call))

    def directly() -> None:
        sinks.command(m, command, shell=False, fed=_is_fed(call))

    m.flow.branch(guards.truth(m, call["shell"]), through_shell, directly)
    if environment := call.get("env"):
        _check_environment(m, environment)
    return call.standard("args", "env")


def _is_fed(call: Call) -> bool:
    """Whether the program gets input that may be untrusted."""
    nothing = (NONE, Named("subprocess.DEVNULL"))
    return not call["input"].constant or any(atom not in nothing for atom in call["stdin"].shape)


def _check_environment(m: Machine, environment: Value) -> None:
    """Variables such as PATH and LD_PRELOAD decide what runs."""
    given = environment.narrowed(atom for atom in environment.shape if atom != NONE)
    if not given.is_all("os._Environ"):
        parts = mappings.any_item(m, given)
        sinks.require(m, "argv", ir.conjoin(*(m.has(part.term, INHERITABLE) for part in parts)))


@refines("os._Environ", "copy items")
def _inherited(call: Call) -> Value:
    m = call.m
    key, value = (outside.source(m, ARGUMENT).narrowed([STR]) for _ in range(2))
    for part in (key, value):
        m.vouch(part.term, INHERITABLE)
    if call.short_name == "items":
        return sequences.new(m, ITERATOR, mappings.pairs(m, key, value))
    made = mappings.new(m)
    mappings.put(m, heap.only_object(made), key, value)
    return made


@refines("asyncio", "create_subprocess_shell")
def _run_shell(call: Call) -> Value:
    sinks.command(call.m, call["cmd"], shell=True, fed=_is_fed(call))
    return call.standard("cmd")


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
    line = sequences.new(m, LIST, sequences.joined(m, given, rest))
    sinks.command(m, line, shell=False, fed=_is_fed(call))
    call.apply_roles("path", "file", "program", "argv", "args")
    return results.make(call)
