"""What a judge may look at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from insofar.domains.python.witness.evaluator.values import Event, Value
from insofar.domains.python.witness.files import Project
from insofar.domains.python.witness.world.inputs import Input, text_of

_SHOWN = 160


@dataclass(frozen=True)
class Evidence:
    """`value` is what the sink got. `callee` says which sink it is, where that matters."""

    value: Value
    callee: str
    project: Project
    inputs: Sequence[Input]
    events: Sequence[Event]

    @property
    def text(self) -> str:
        return text_of(self.value) or ""

    @property
    def marker(self) -> str:
        """A word that is nowhere in the program, so that only a payload can have brought it."""
        return self.project.marker

    @property
    def from_caller(self) -> bool:
        """Whether the payload came from someone who may choose a path or a URL whole."""
        own = (each.choice for each in self.inputs if each.from_caller)
        return any(self.marker in str(text) for each in own for text in (each.value, *each.members))

    def shown(self, text: str | None = None) -> str:
        """The part of a text around the payload, on one line."""
        text = self.text if text is None else text
        start = max(0, min(text.find(self.marker) - _SHOWN // 2, len(text) - _SHOWN))
        part = text[start : start + _SHOWN]
        part = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in part)
        return f"`{'...' * bool(start)}{part}{'...' * (start + _SHOWN < len(text))}`"
