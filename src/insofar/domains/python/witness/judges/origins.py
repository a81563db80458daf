"""Finds the text that a payload was put after, by following a value back through its run."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from insofar.domains.python.witness.evaluator.values import Event, Value
from insofar.domains.python.witness.judges.evidence import Evidence
from insofar.domains.python.witness.world.inputs import text_of

_JOINS = frozenset({"os.path.join", "PurePosixPath", "PurePosixPath.joinpath", "truediv"})
_CONCATENATIONS = frozenset({"add", "mod", "f-string", "str.format", "str.join"})
# The results of these name the same file as their argument.
_RESPELLINGS = frozenset(
    {"abspath", "realpath", "normpath", "resolve", "absolute", "expanduser", "fspath", "as_posix"}
)


@dataclass(frozen=True)
class Base:
    text: str
    is_joined: bool


def base_of(evidence: Evidence, needle: str) -> Base | None:
    """None if the part that holds `needle` came first, and so chose the whole."""
    bases: dict[int, Base] = {}
    for event in evidence.events:
        result = text_of(event.result)
        if result is not None and needle in result and (base := _base(event, needle, bases)):
            bases[id(event.result)] = base
    return bases.get(id(evidence.value))


def _base(event: Event, needle: str, bases: dict[int, Base]) -> Base | None:
    result = str(text_of(event.result))
    parts = [part for operand in event.operands for part in _flatten(operand)]
    texts = [text_of(part) or "" for part in parts]
    at = next((index for index, text in enumerate(texts) if needle in text), None)
    if at is None:
        return None
    inherited = bases.get(id(parts[at]))
    if event.name in _JOINS or event.name == "urllib.parse.urljoin":
        folder = posixpath.join("", *texts[:at])
        return Base(posixpath.join(folder, ""), is_joined=True) if folder else inherited
    if event.name in _CONCATENATIONS or (event.name == "str.replace" and at == 2):
        start = max(0, result.find(texts[at]))
        return Base(result[:start], is_joined=False) if start else inherited
    is_same = event.name.rpartition(".")[2] in _RESPELLINGS or result == texts[at]
    return inherited if inherited and (is_same or result.startswith(inherited.text)) else None


def _flatten(value: Value) -> list[Value]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else [value]
