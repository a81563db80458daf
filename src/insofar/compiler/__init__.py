"""Compiles verified Dafny to one importable Python module. It is tested, not proved."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from insofar.compiler.back.entries import Invoke, entry
from insofar.compiler.back.library import Library
from insofar.compiler.back.statements import Statements
from insofar.compiler.errors import CompileError, UnsupportedError
from insofar.compiler.fallback import Fallback, translate_with_dafny
from insofar.compiler.front.program import Program
from insofar.compiler.terms import Instance
from insofar.core.dafny.toolchain import Toolchain
from insofar.core.syntax import DafnySyntaxError, parse

__all__ = ["CompileError", "Compiled", "to_python"]

Emitter: TypeAlias = Literal["insofar", "dafny"]

_DOCSTRING = '''"""Compiled from Dafny by {}. The Dafny is verified; its translation is only tested.

Arguments that the proof does not cover raise PreconditionError.
"""'''


@dataclass(frozen=True)
class Compiled:
    """`functions` maps Dafny's names to Python's. `unchecked` preconditions cannot be run.

    `refusal` says why our own emitter was not used, if it was tried.
    """

    source: str
    functions: Mapping[str, str]
    unchecked: tuple[str, ...]
    emitter: Emitter
    refusal: str = ""


def to_python(
    toolchain: Toolchain,
    verified: str,
    *,
    timeout: float,
    emitter: Emitter = "insofar",
    cancel: threading.Event | None = None,
) -> Compiled:
    """Dafny's emitter takes over where ours is not sure. Raises `CompileError`."""
    deadline, refusal = time.monotonic() + timeout, ""
    try:
        program = Program(parse(verified))
        if emitter == "insofar":
            try:
                return _with_our_emitter(Library(program, deadline, _definition))
            except UnsupportedError as error:
                refusal = str(error)
            except RecursionError:
                refusal = "code that is nested very deeply"
        sources = translate_with_dafny(toolchain, verified, deadline - time.monotonic(), cancel)
        library = Library(program, deadline, _definition)
        return _module(library, Fallback(library, sources).invoke, "dafny", refusal)
    except (DafnySyntaxError, UnsupportedError) as error:
        raise CompileError(str(error)) from error
    except RecursionError as error:
        raise CompileError("its specification is nested too deeply") from error


def _with_our_emitter(library: Library) -> Compiled:
    if library.program.refines:
        raise UnsupportedError("a module that refines another")
    return _module(
        library,
        lambda instance, _, names: f"{library.name(instance)}({', '.join(names)})",
        "insofar",
    )


def _module(library: Library, invoke: Invoke, emitter: Emitter, refusal: str = "") -> Compiled:
    entries = {each.name: entry(library, each, invoke) for each in library.program.entry_points()}
    docstring = _DOCSTRING.format("insofar" if emitter == "insofar" else "Dafny's own emitter")
    sources = [each.source for each in entries.values()]
    source = library.module.text(docstring, sources, library.values.exported())
    unchecked = [clause for each in entries.values() for clause in each.unchecked]
    unchecked += [f"the constraint of the type {name}" for name in library.unchecked_types]
    names = {name: each.name for name, each in entries.items()}
    return Compiled(source, names, tuple(dict.fromkeys(unchecked)), emitter, refusal)


def _definition(library: Library, instance: Instance, name: str) -> str:
    writer = Statements(library, instance)
    routine = library.translated(instance)
    if instance.declaration.node.kind == "const" and not routine.parameters:
        return writer.constant(name, routine.body)
    return writer.function(name, library.optimised(instance))
