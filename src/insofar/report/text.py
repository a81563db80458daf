"""The report that a person reads."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from insofar.core.domain import Rule
from insofar.core.ir import Span
from insofar.core.results import FileResult, ObligationResult, Report, Status, Verdict
from insofar.report.excerpt import FRAME, Mark, place, quote
from insofar.report.terminal import count, paint, printable

_STYLES: Mapping[Verdict, str] = {
    "proved": "1;32",
    "no-obligations": "1",
    "unsafe": "1;31",
    "unknown": "1;33",
    "error": "1;31",
}
_OPEN: Mapping[Status, str] = {
    "unproved": "not proved, and no input that breaks it was found",
    "timeout": "not proved in the time allowed",
    "unsupported": "not modelled, so the file cannot be proved",
}
_MOST_OPEN = 5
_LONGEST_NOTE = 600


def render_text(report: Report, *, colour: bool = False) -> str:
    blocks = [list(block) for result in report.results for block in _blocks(result, colour)]
    lines: list[str] = []
    for previous, block in zip([[], *blocks], blocks, strict=False):
        if previous and (len(previous) > 1 or len(block) > 1):
            lines.append("")
        lines += block
    return "\n".join([*lines, "", _summary(report), ""])


def render_rule(rule: Rule) -> str:
    cwe = f" (CWE-{rule.cwe})" if rule.cwe else ""
    parts = [f"{rule.name}{cwe}: {rule.summary}", *map(_fill, rule.explanation.split("\n\n"))]
    for title, example in (("Unsafe", rule.unsafe_example), ("Safe", rule.safe_example)):
        if example:
            parts.append(f"{title}:\n{textwrap.indent(example.strip(), '    ')}")
    return "\n\n".join([*parts, _fill(f"What to do: {rule.help}")]) + "\n"


def render_rules(rules: Mapping[str, Rule]) -> str:
    longest = max(map(len, rules))
    return "".join(
        f"{name:{longest}}  {f'CWE-{rule.cwe}' if rule.cwe else '':8}  {rule.summary}\n"
        for name, rule in rules.items()
    )


def _fill(paragraph: str) -> str:
    return textwrap.fill(" ".join(paragraph.split()), 88, break_on_hyphens=False)


def _blocks(result: FileResult, colour: bool) -> Iterator[Iterable[str]]:
    if result.patch and not result.dafny_file:
        lines = result.patch.replace("\r\n", "\n").removesuffix("\n").split("\n")
        yield [paint(printable(line), "32", colour and line[:1] == "+") for line in lines]
    # One finding for each place: mending a shell command also settles what else failed there.
    first: dict[Span, ObligationResult] = {}
    for status in ("refuted", *_OPEN):
        for each in result.obligations:
            if each.status == status:
                first.setdefault(each.span, each)
    still_open = [each for each in first.values() if not each.witness]
    for obligation in first.values():
        if obligation.witness:
            yield _finding(result, obligation, colour)
    for obligation in still_open[:_MOST_OPEN]:
        yield _finding(result, obligation, colour)
    yield _verdict(result, len(still_open[_MOST_OPEN:]), colour)


def _finding(result: FileResult, obligation: ObligationResult, colour: bool) -> Iterator[str]:
    witness = obligation.witness
    verdict: Verdict = "unsafe" if witness else "unknown"
    style = _STYLES[verdict]
    label = paint(f"{verdict}[{obligation.rule}]", style, colour)
    yield f"{label}: {printable(_shorten(obligation.message))}"
    marks = [Mark(obligation.span, "^", style)]
    if witness and witness.origin and witness.origin != obligation.span:
        marks.append(Mark(witness.origin, "-", FRAME, "untrusted from here"))
    notes = [f"witness: {witness.summary}" if witness else f"note: {_OPEN[obligation.status]}"]
    if result.output is not None:
        # A search for a proof looks for no witness, and its message says all that there is.
        notes = []
    if obligation.note and not witness:
        notes.append(f"note: {obligation.note}")
    if obligation.help:
        notes.append(f"help: {obligation.help}")
    yield from quote(marks, list(map(_shorten, notes)), result._excerpts, colour)


def _verdict(result: FileResult, not_shown: int, colour: bool) -> Iterator[str]:
    label = paint(result.verdict, _STYLES[result.verdict], colour)
    where = place(result.reason_span) if result.reason_span else printable(result.path)
    passed = result.verdict in ("proved", "no-obligations")
    assumptions = result.assumptions if passed else ()
    outcome = printable(result.reason) if result.reason else _tally(result)
    if result.reason_span and result.reason_span.path != result.path:
        outcome += f" (while checking {printable(result.path)})"
    yield f"{label}  {where}  {outcome}{', insofar as:' if assumptions else ''}"
    for assumption in assumptions:
        yield f"  - {printable(assumption)}"
    remarks = [each for each in result.obligations if passed and each.note]
    for each in remarks[:_MOST_OPEN]:
        yield f"  note: {place(each.span)}: {printable(each.note)}"
    not_shown += len(remarks[_MOST_OPEN:])
    if not_shown:
        yield f"  {not_shown} more not shown; --format json lists them all"
    for name, path in (("certificate", result.certificate), ("Dafny", result.dafny_file)):
        if path and path != result.path:
            yield f"  {name}: {printable(path)}"


def _tally(result: FileResult) -> str:
    if not result.obligations:
        return "no rule applies"
    total = count(len(result.obligations), "obligation")
    if result.verdict == "proved":
        return total
    statuses = Counter(obligation.status for obligation in result.obligations)
    order: tuple[Status, ...] = ("refuted", *_OPEN, "proved")
    return f"{total}: " + ", ".join(f"{statuses[each]} {each}" for each in order if statuses[each])


def _summary(report: Report) -> str:
    verdicts = Counter(result.verdict for result in report.results)
    parts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in _STYLES if verdicts[verdict])
    return f"{count(len(report.results), 'file')}: {parts}"


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_NOTE else text[:_LONGEST_NOTE] + "..."
