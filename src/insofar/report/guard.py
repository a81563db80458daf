"""The guard's verdict, for a person and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict

from insofar.core.guard.result import GuardResult
from insofar.core.ir import Span
from insofar.report.document import SCHEMA
from insofar.report.excerpt import Mark, quote
from insofar.report.terminal import count, paint, printable

_GOOD, _BAD = "1;32", "1;31"
_MOST_REFUSALS = 10
_INDUCTION = "Dafny's automatic induction is sound here (in 4.11.0 it has been made to prove false)"


def render_json(result: GuardResult) -> str:
    fields = {name: value for name, value in asdict(result).items() if not name.startswith("_")}
    return json.dumps({"schema": SCHEMA, **fields}, indent=2) + "\n"


def render_text(result: GuardResult, *, colour: bool = False) -> str:
    return "".join(line + "\n" for line in _lines(result, colour))


def _lines(result: GuardResult, colour: bool) -> Iterator[str]:
    label = paint(result.verdict, _GOOD if result.accepted else _BAD, colour)
    candidate, task = printable(result.candidate), printable(result.task)
    for each in result.refusals[:_MOST_REFUSALS]:
        yield f"{label}: {printable(each.reason)}"
        span = Span(result.candidate, each.line, each.column, each.line, each.column + 1)
        yield from quote([Mark(span, "^", _BAD)], (), result._excerpts, colour)
        yield ""
    if result.verdict == "error":
        yield f"{label}  {printable(result.reason)}"
    elif not result.accepted:
        why = count(len(result.refusals), "reason") if result.refusals else printable(result.reason)
        yield f"{label}  {candidate}  {why}"
        if hidden := len(result.refusals[_MOST_REFUSALS:]):
            yield f"  {hidden} more not shown; --format json lists them all"
    else:
        premises = [f"{task}:{each.line}: {printable(each.reason)}" for each in result.trust]
        premises += [_INDUCTION] * result.automatic_induction
        yield f"{label}  {candidate}  proves {task}{', insofar as:' if premises else ''}"
        yield from (f"  - {premise}" for premise in premises)
