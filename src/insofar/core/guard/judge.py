"""The whole guard: the review, then Dafny on the very text that was reviewed."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from insofar.core.dafny.failures import failures
from insofar.core.dafny.runner import Run, verify
from insofar.core.dafny.toolchain import Toolchain
from insofar.core.guard.findings import Finding, Review
from insofar.core.guard.review import compare
from insofar.core.guard.trust import CALLABLES, attribute_arguments, attribute_name, is_unverified
from insofar.core.syntax import Node


@dataclass(frozen=True)
class Judgement:
    """`run` is the run that decided, and None if the review did. `automatic_induction` labels an
    accepted proof that used a feature with which Dafny 4.11.0 can prove false."""

    accepted: bool
    review: Review
    run: Run | None
    automatic_induction: bool
    reason: str


def judge(
    toolchain: Toolchain,
    task: str,
    candidate: str,
    *,
    proof_only: bool,
    timeout: float,
    seed: int | None = None,
    cancel: threading.Event | None = None,
) -> Judgement:
    """`timeout` is for all runs together. Raises `DafnySyntaxError` if the task does not parse."""
    deadline = time.monotonic() + timeout
    review, comparison = compare(task, candidate, proof_only=proof_only)
    if comparison is None:
        first = review.refusals[0]
        return Judgement(False, review, None, False, f"line {first.line}: {first.reason}")
    tree = comparison.tree
    options = ["--allow-warnings", *(() if seed is None else ("--boogie", f"/randomSeed:{seed}"))]
    run = verify(toolchain, candidate, timeout=timeout, options=options, cancel=cancel)
    failed = failures(candidate, tree, run)
    automatic = bool(failed) and all(each.member.kind == "lemma" for each in failed)
    if automatic:
        run = verify(
            toolchain,
            candidate,
            timeout=max(deadline - time.monotonic(), 0.1),
            options=options,
            cancel=cancel,
            automatic_induction=True,
        )
    if run.accepts(()):
        return Judgement(True, review, run, automatic, "")
    failed = failures(candidate, tree, run)
    reason = (
        f"line {failed[0].diagnostic.line}: {failed[0].message}"
        if failed
        else "Dafny did not finish"
    )
    return Judgement(False, review, run, False, reason)
