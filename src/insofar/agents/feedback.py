"""Tells the proposer why a candidate was not accepted."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from insofar.agents.templates import shorten
from insofar.core.dafny.failures import Failure, failures
from insofar.core.dafny.runner import Diagnostic, Run
from insofar.core.syntax import parse, position

if TYPE_CHECKING:
    from insofar.core.guard import Judgement

LONGEST_FEEDBACK = 6000

_LONGEST_QUOTE = 400
_LONGEST_STATE = 500
_STATE = re.compile(
    r"^\S+\((\d+),\d+\):(.*)\n(?:assume |counterexampleLoopGuard\d+ := )(.*);$", re.MULTILINE
)
_LOOP_GUARDS = re.compile(r"(?:counterexampleLoopGuard\d+ (?:&&|==>) )+")


def describe(text: str, judgement: Judgement, models: Run | None = None) -> str:
    """`models` is a run on the same text with `--extract-counterexample`."""
    run = judgement.run
    if judgement.review.refusals:
        lines = text.split("\n")
        parts = ["The checker refused the attempt. Line numbers are the attempt's."]
        for finding in judgement.review.refusals:
            quoted = "".join(lines[finding.line - 1 : finding.line]).strip()
            parts.append(f"line {finding.line}: {finding.reason}\n  {_quote(quoted)}".rstrip())
    elif run is not None and (found := failures(text, parse(text), run)):
        examples = {_identity(each): each.message for each in models.diagnostics} if models else {}
        parts = [_failure(text, each, examples.get(_identity(each.diagnostic))) for each in found]
        if run.exceeded:
            parts.append(judgement.reason)
    else:
        parts = [judgement.reason, run.other_output if run else ""]
    return shorten("\n\n".join(dict.fromkeys(filter(None, parts))), LONGEST_FEEDBACK)


def may_have_counterexample(text: str, judgement: Judgement) -> bool:
    run = judgement.run
    if run is None or run.exceeded or judgement.review.refusals:
        return False
    found = failures(text, parse(text), run)
    return any(each.diagnostic.source == "Verifier" and not each.gave_up for each in found)


def _failure(text: str, failure: Failure, example: str | None) -> str:
    diagnostic = failure.diagnostic
    where = f" in {failure.member.value}" if failure.member.value else ""
    lines = [f"line {diagnostic.line}{where}: {shorten(diagnostic.message, 2 * _LONGEST_QUOTE)}"]
    if failure.gave_up:
        return lines[0]
    if failure.place.role not in ("member", ""):
        lines.append(f"  at: {_quote(failure.place.text)}")
    if failure.claim is not failure.place:
        line, _ = position(text, failure.claim.start)
        lines.append(f"  the clause, on line {line}: {_quote(failure.claim.text)}")
    # Dafny points into a clause at the conjunct that failed.
    inner = (failure.related or failure.path)[-1]
    if inner.kind in ("binary", "chain", "quantifier") and inner not in failure.claim.children:
        lines.append(f"  the part that fails: {_quote(inner.text)}")
    if states := _STATE.findall(example or ""):
        lines.append("  a counterexample (the solver's guess; it may only lack a fact):")
        loops = [state for state in states if "loop" in state[1]]
        for line, label, facts in dict.fromkeys([states[0], *loops[-1:], states[-1]]):
            shown = shorten(_LOOP_GUARDS.sub("", facts), _LONGEST_STATE)
            lines.append(f"    line {line},{label or ' then:'} {shown}")
    return "\n".join(lines)


def _identity(diagnostic: Diagnostic) -> tuple[object, ...]:
    related = [(each.line, each.column) for each in diagnostic.related]
    return diagnostic.line, diagnostic.column, diagnostic.message.partition("\n")[0], *related


def _quote(text: str) -> str:
    return shorten(text, _LONGEST_QUOTE)
