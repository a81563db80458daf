"""The report of `synthesize`, as text and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict

from insofar.core.results import Report
from insofar.core.synthesis import SynthesisResult
from insofar.report import document
from insofar.report.excerpt import Mark, place, quote
from insofar.report.terminal import count, paint, printable

_GOOD, _DOUBT, _BAD = "1;32", "1;33", "1;31"
_STYLES = {"proved": _GOOD, "no-obligations": "1", "unknown": _DOUBT, "error": _BAD}
_ANSWERS = {True: ("yes", _GOOD), False: ("no", _BAD), None: ("not measured", "0")}
_ORIGINS = {
    "derived": "derived from the specification",
    "model": "written by the model",
    "trivial": "but only by a trivial body, which is unlikely to be what you want",
}
_MOST_OPEN = 5


def render_json(result: SynthesisResult) -> str:
    shared = json.loads(document.render_json(Report(results=(result,))))
    shared["results"][0] |= {
        "verified": result.verified,
        "passes_tests": result.tests.passed,
        "fast_enough": result.speed.passed,
        "weaknesses": list(map(asdict, result.weaknesses)),
        "origin": result.origin,
        "tests": asdict(result.tests),
        "speed": {**asdict(result.speed), "largest_size": result.largest_size},
        "model_calls": result.model_calls,
        "emitter": result.emitter,
        "python_file": result.python_file,
        "dafny": result.dafny,
        "python": result.python,
    }
    return json.dumps(shared, indent=2) + "\n"


def render_text(result: SynthesisResult, *, colour: bool = False) -> str:
    return "\n".join([*_findings(result, colour), *_verdict(result, colour), ""])


def _findings(result: SynthesisResult, colour: bool) -> Iterator[str]:
    if result.dafny is not None and result.dafny_file is None:
        yield from map(printable, result.dafny.replace("\r\n", "\n").rstrip().split("\n"))
        yield ""
    for each in [each for each in result.obligations if each.note][:_MOST_OPEN]:
        label = paint(f"unknown[{each.rule}]", _DOUBT, colour)
        yield f"{label}: not proved of the body that was tried"
        yield from quote(
            [Mark(each.span, "^", _DOUBT)], [f"note: {each.note}"], result._excerpts, colour
        )
        yield ""
    for weakness in result.weaknesses:
        label = paint("warning[weak-specification]", _DOUBT, colour)
        where = f"{result.path}:{weakness.line}"
        yield f"{label}: {printable(f'{where}: {weakness.method}: {weakness.message}')}"
        yield ""


def _verdict(result: SynthesisResult, colour: bool) -> Iterator[str]:
    where = place(result.reason_span) if result.reason_span else printable(result.path)
    outcome = printable(result.reason or count(len(result.obligations), "postcondition"))
    label = paint(result.verdict, _STYLES[result.verdict], colour)
    yield f"{label}  {where}  {outcome}{', insofar as:' if result.assumptions else ''}"
    yield from (f"  - {printable(each)}" for each in result.assumptions)
    if result.origin:
        yield f"  verified      {paint('yes', _GOOD, colour)}, {_ORIGINS[result.origin]}"
        for title, check in (("passes tests", result.tests), ("fast enough", result.speed)):
            answer = paint(*_ANSWERS[check.passed], colour)
            yield f"  {title:13} {answer}: {printable(check.summary)}"
            yield from (f"    {printable(each)}" for each in check.failures)
    elif result.verdict == "unknown" and not result.model_calls and not result.weaknesses:
        yield "  help: --model NAME has a model write what the rules cannot"
    for title, path in (("Dafny", result.dafny_file), ("Python", result.python_file)):
        if path:
            yield f"  {title}: {printable(path)}"
    if result.python and not result.python_file:
        yield "  help: --out DIR writes this text and its Python module"
