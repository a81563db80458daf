"""Dafny's own Python, behind the same public functions, for what our emitter refuses."""

from __future__ import annotations

import ast
import re
import tempfile
import threading
from pathlib import Path
from typing import Any

from insofar.compiler.back.library import Library
from insofar.compiler.errors import CompileError
from insofar.compiler.terms import Instance
from insofar.compiler.types import Type, settled
from insofar.core.dafny.process import run_process
from insofar.core.dafny.runner import DEFAULT_MEMORY, INPUT_NAME, environment_for
from insofar.core.dafny.toolchain import Toolchain

_ESCAPES = str.maketrans({"_": "__", "'": "_k", "?": "_q", "#": "_h"})


def translate_with_dafny(
    toolchain: Toolchain, text: str, timeout: float, cancel: threading.Event | None
) -> dict[str, str]:
    """The source of each module, Dafny's runtime among them."""
    with tempfile.TemporaryDirectory(prefix="insofar-") as name:
        folder = Path(name)
        (folder / INPUT_NAME).write_bytes(text.encode())
        command: list[str | Path] = [
            *(toolchain.dotnet, toolchain.dafny, "translate", "py", INPUT_NAME, "-o", "out"),
            *("--no-verify", "--allow-warnings", "--include-runtime", "--show-snippets", "false"),
            *("--optimize-erasable-datatype-wrapper", "false"),
        ]
        finished = run_process(
            command,
            folder=folder,
            environment=environment_for(folder),
            timeout=timeout,
            memory=DEFAULT_MEMORY,
            cancel=cancel,
            scratch=True,
        )
        if finished.exceeded:
            raise CompileError(f"Dafny's translation went past its limit on {finished.exceeded}")
        if finished.exit_code:
            errors = (line for line in finished.output.split("\n") if "Error" in line)
            said = next(errors, finished.output[:300])
            raise CompileError(re.sub(r"^\S*\((\d+),\d+\): Error:", r"line \1:", said))
        return {
            (file.parent.name if file.stem == "__init__" else file.stem): file.read_text("utf-8")
            for file in sorted((folder / "out-py").rglob("*.py"))
            if file.stem != "__main__"
        }


class Fallback:
    def __init__(self, library: Library, sources: dict[str, str]) -> None:
        self._library, self._sources = library, sources
        self._datatypes: dict[Type, str] = {}
        self._names: dict[str, set[str]] = {}
        self.name = library.module.define(self, "_DAFNY", self._write)

    def invoke(self, instance: Instance, arrow: Type, arguments: list[str]) -> str:
        declaration = instance.declaration
        place = self._place(declaration.module, declaration.node.value)
        return f"{self.name}.call({', '.join([repr(place), repr(self._shape(arrow)), *arguments])})"

    def _write(self, name: str) -> str:
        return f"{name} = _DafnyProgram({self._sources!r}, [{', '.join(self._datatypes.values())}])"

    def _place(self, module: str, *path: str) -> tuple[str, str]:
        """Dafny adds `_` to a name that Python reserves."""
        wanted = "_".join(each.translate(_ESCAPES) for each in module.split(".")) or "module_"
        name = "_".join(each.translate(_ESCAPES) for each in path)
        for home in (each for each in (wanted, f"{wanted}_") if each in self._sources):
            if home not in self._names:
                self._names[home] = {
                    node.name
                    for node in ast.walk(ast.parse(self._sources[home]))
                    if isinstance(node, ast.FunctionDef | ast.ClassDef)
                }
            for found in (each for each in (name, f"{name}_") if each in self._names[home]):
                return home, found
        raise CompileError(f"Dafny's Python has no `{'.'.join(path)}`")

    def _shape(self, type_: Type) -> tuple[Any, ...]:
        type_ = settled(type_)
        if type_.kind == "array":
            return "array", self._shape(type_.item), type_.size
        if type_.declaration is None:
            return type_.kind, *map(self._shape, type_.arguments)
        if type_ not in self._datatypes:
            self._datatypes[type_] = ""
            program, datatype, rows = self._library.program, type_.declaration, []
            for variant in program.variants(datatype):
                home, name = self._place(datatype.module, datatype.node.value, variant.node.value)
                fields = tuple(map(self._shape, program.fields(variant, type_).values()))
                rows.append(f"({self._library.values.classes[variant]}, *{(home, name, fields)!r})")
            self._datatypes[type_] = f"[{', '.join(rows)}]"
        return "datatype", list(self._datatypes).index(type_)
