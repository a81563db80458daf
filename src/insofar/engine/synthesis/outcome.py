"""Turns what was written into a result."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from insofar.core.dafny.failures import failures
from insofar.core.results import ObligationResult, Status, Verdict
from insofar.core.syntax import DafnySyntaxError, parse
from insofar.core.synthesis import SynthesisResult
from insofar.engine.dafny_files import span_of
from insofar.engine.synthesis.writing import Author, Verified
from insofar.search.bodies import Derivation

DOMAIN = "dafny"


def result_of(path: str, author: Author, derivation: Derivation) -> SynthesisResult:
    best, text = author.best, author.specification.text
    obligations = tuple(_obligations(path, author, derivation))
    lines = text.split("\n")
    result = SynthesisResult(
        path=path,
        domain=DOMAIN,
        verdict="unknown",
        obligations=obligations,
        reason=author.reason,
        weaknesses=tuple(derivation.weaknesses),
        model_calls=author.model_calls,
        _excerpts={
            (path, each.span.line): lines[each.span.line - 1].rstrip("\r") for each in obligations
        },
    )
    if best is None:
        return result
    found = best.evidence
    reason = found.problem
    if not reason and author.tests and not found.tests.passed:
        reason = "its tests fail" if found.tests.passed is False else "its tests could not be run"
    verdict: Verdict = "unknown" if reason else "proved" if obligations else "no-obligations"
    return replace(
        result,
        verdict=verdict,
        reason=reason and f"it is verified, but {reason}",
        assumptions=tuple(_assumptions(best, derivation)),
        dafny=best.text,
        python=found.compiled.source if found.compiled else None,
        emitter=found.compiled.emitter if found.compiled else None,
        origin=best.origin,
        tests=found.tests,
        speed=found.speed,
        largest_size=found.largest_size,
    )


def _obligations(path: str, author: Author, derivation: Derivation) -> Iterator[ObligationResult]:
    """Until the guard accepts the whole file, no part of it counts as proved."""
    run = author.refused[1].run if author.refused else None
    late = derivation.out_of_time or (run is not None and run.exceeded == "time")
    status: Status = "proved" if author.best else "timeout" if late else "unproved"
    remarks = {} if author.best else _remarks(author)
    for goal in author.specification.goals:
        for clause in goal.node.clauses("ensures"):
            yield ObligationResult(
                rule="postcondition",
                cwe=None,
                span=span_of(path, author.specification.text, clause.start, clause.end),
                status=status,
                message=f"{goal.name} ensures {clause.text}",
                note=remarks.get((goal.name, clause.text), ""),
            )


def _remarks(author: Author) -> dict[tuple[str, str], str]:
    """What Dafny said of each postcondition, for the last body that was tried."""
    if not author.refused or (run := author.refused[1].run) is None:
        return {}
    text = author.refused[0]
    try:
        errors = failures(text, parse(text), run)
    except DafnySyntaxError:
        return {}
    return {
        (each.member.value, item.text): each.message
        for each in errors
        if each.claim.kind == "ensures"
        for item in each.claim.all("item")
    }


def _assumptions(best: Verified, derivation: Derivation) -> Iterator[str]:
    for each in derivation.weaknesses:
        yield f"the specification of {each.method} says all that you need, though {each.message}"
    for trusted in best.judgement.review.trust:
        yield f"line {trusted.line}: {trusted.reason}"
    if best.judgement.automatic_induction:
        yield "Dafny's automatic induction is sound here; in Dafny 4.11 it can prove false"
    if compiled := best.evidence.compiled:
        yield "the translation to Python is right: it is tested, not proved"
        for clause in compiled.unchecked:
            yield f"callers meet a precondition that is not checked at run time: {clause}"
