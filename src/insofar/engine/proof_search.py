"""The work of `prove` on one file, in a worker process: the search, then the guard."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from insofar.core.dafny.toolchain import Toolchain
from insofar.core.guard import Judgement, judge
from insofar.core.results import FileResult
from insofar.engine.proof_results import proof_result
from insofar.engine.worker import Together
from insofar.search.proofs import Attempt, complete_with
from insofar.search.proofs.server import Server

# The rest of a file's time is for the guard.
SEARCH_SHARE = 0.8
_SEEDS = (1, 2, 3)
_WINDING_UP_SECONDS = 0.4

# A worker keeps its server from file to file. The server's watchdog ends it with the worker.
_server = functools.cache(Server)


@dataclass(frozen=True)
class SearchFile:
    toolchain: Toolchain
    path: str
    task: str
    seconds: float

    def prepare(self, _together: Together) -> Callable[[float], FileResult]:
        return self._run

    def _run(self, deadline: float) -> FileResult:
        started = time.monotonic()
        attempt = complete_with(
            _server(self.toolchain), self.task, started + self.seconds * SEARCH_SHARE
        )
        text, judgement, seed = self._judge(attempt, deadline - _WINDING_UP_SECONDS)
        result = proof_result(self.path, self.task, text, judgement, seed, attempt.out_of_time)
        return replace(result, seconds=round(time.monotonic() - started, 2))

    def _judge(self, attempt: Attempt, deadline: float) -> tuple[str, Judgement, int]:
        """A proof that the warm server passed may fail in a run of the whole file, by bad luck."""
        tries = [(attempt.text, 0)]
        if attempt.verified:
            tries += [
                (attempt.unpruned, 0),
                *((attempt.text, seed) for seed in (attempt.seed, *_SEEDS)),
            ]
        tries = list(dict.fromkeys(tries))
        judged = []
        for place, (text, seed) in enumerate(tries, 1):
            left = deadline - time.monotonic()
            share = left if place == len(tries) else max(left / 2, min(left, 8))
            judgement = judge(
                self.toolchain, self.task, text, proof_only=True, timeout=share, seed=seed or None
            )
            judged.append((text, judgement, seed))
            if judgement.accepted:
                return judged[-1]
            if deadline - time.monotonic() < 1:
                break
        return judged[0]
