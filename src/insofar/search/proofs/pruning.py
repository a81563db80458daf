"""Drops the hints that a proof does not need."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence

from insofar.core.syntax import Node
from insofar.search.proofs.hints import Hint
from insofar.search.proofs.workbench import Workbench


def prune(
    bench: Workbench, member: Node, hints: Sequence[Hint], seed: int, deadline: float
) -> list[Hint]:
    """Only a set that Dafny has verified is ever kept, so running out of time loses nothing."""
    kept = list(hints)
    pending = _groups(kept)
    with contextlib.suppress(TimeoutError):
        while pending and time.monotonic() < deadline:
            group = pending.pop(0)
            fewer = [hint for hint in kept if hint not in group]
            # A proof that only just goes through is not worth the hint that it saves.
            if fewer and bench.attempt(member, fewer, 2, seed).verified:
                kept = fewer
            elif len(group) > 1:
                middle = (len(group) + 1) // 2
                pending = [
                    *([group[:middle], group[middle:]] if len(group) > 3 else [[h] for h in group]),
                    *pending,
                ]
    return kept


def _groups(hints: Sequence[Hint]) -> list[list[Hint]]:
    """Hints of one kind tend to be needed, or not, together. Those least preferred come first."""
    groups: dict[tuple[bool, int], list[Hint]] = {}
    preferred = sorted(hints, key=lambda hint: (not hint.is_invariant, hint.rank))
    for hint in reversed(preferred):
        groups.setdefault((hint.is_invariant, int(hint.rank)), []).append(hint)
    return list(groups.values())
