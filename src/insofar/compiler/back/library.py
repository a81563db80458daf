"""The routines of one program, each translated and optimised once."""

from __future__ import annotations

import time
from collections.abc import Callable

from insofar.compiler.back.module import Module
from insofar.compiler.back.representation import Representation
from insofar.compiler.errors import CompileError, UnsupportedError
from insofar.compiler.front.defaults import default_value
from insofar.compiler.front.program import Program
from insofar.compiler.front.routines import translate
from insofar.compiler.optimiser import optimised
from insofar.compiler.terms import Instance, Routine, Term
from insofar.compiler.types import Subset, settled


class Library:
    """`write` gives the Python of a routine under a name. `unchecked_types` only ever grows."""

    def __init__(
        self, program: Program, deadline: float, write: Callable[[Library, Instance, str], str]
    ) -> None:
        self.program = program
        self.module = Module()
        self.values = Representation(program, self.module, self._constraint)
        self.unchecked_types: dict[str, None] = {}
        self._deadline, self._write = deadline, write
        self._translated: dict[Instance, Routine] = {}

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise CompileError("the time ran out")

    def translated(self, instance: Instance) -> Routine:
        if instance not in self._translated:
            self.check_time()
            self._translated[instance] = translate(self.program, instance)
        return self._translated[instance]

    def optimised(self, instance: Instance) -> Routine:
        return optimised(self.program, self.translated(instance), self.translated, self.check_time)

    def name(self, instance: Instance) -> str:
        declaration = instance.declaration
        wanted = "_is_" * (declaration.node.kind in ("type", "newtype")) or "_"
        return self.module.define(
            instance, wanted + declaration.name, lambda name: self._write(self, instance, name)
        )

    def default(self, term: Term, inside: Instance) -> Term:
        return default_value(self.program, term.data if not inside.types else None, term.type)

    def may_lead_back(self, term: Term, instance: Instance) -> bool:
        own = instance.declaration.node.value
        called = {part.data.declaration.node.value for part in term.walk() if part.op == "call"}
        return any(own == name or own in self.program.reachable(name) for name in called)

    def _constraint(self, subset: Subset) -> str | None:
        assert subset.declaration
        name = self.name(Instance(subset.declaration, tuple(map(settled, subset.arguments))))
        try:
            self.module.require(name)
        except UnsupportedError:
            self.unchecked_types[subset.declaration.name] = None
            return None
        return name
