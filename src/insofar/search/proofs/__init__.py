"""Finds proof hints for a Dafny text, with no model. Only the guard may accept what it finds."""

from __future__ import annotations

import contextlib
import threading
import time
from collections import deque
from dataclasses import dataclass

from insofar.core.dafny.toolchain import Toolchain
from insofar.core.syntax import DafnySyntaxError
from insofar.search.proofs.pruning import prune
from insofar.search.proofs.server import Server
from insofar.search.proofs.strategy import Strategy
from insofar.search.proofs.workbench import CALLABLES, Workbench

_SURVEY_EFFORT = 5
_PRUNING_SECONDS = 12


@dataclass(frozen=True)
class Attempt:
    """`text` has the hints that were needed or, if it is not `verified`, those that hold.

    `unpruned` has all the hints of the first proof. Some member needed the solver seed `seed`.
    """

    text: str
    verified: bool
    unpruned: str
    seed: int = 0
    out_of_time: bool = False


def complete(
    toolchain: Toolchain, text: str, *, seconds: float, cancel: threading.Event | None = None
) -> Attempt:
    with Server(toolchain, cancel) as server:
        return complete_with(server, text, time.monotonic() + seconds)


def complete_with(server: Server, text: str, deadline: float) -> Attempt:
    try:
        bench = Workbench(server, text, deadline)
        failing = bench.survey(_SURVEY_EFFORT)
    except (DafnySyntaxError, TimeoutError) as error:
        return Attempt(text, False, text, out_of_time=isinstance(error, TimeoutError))
    if not failing:
        return Attempt(text, failing is not None, text)
    strategies = [
        Strategy(bench, member, failing)
        for member in failing
        if member.kind in CALLABLES and member.get("body")
    ]
    finished = _take_turns(strategies)
    bench.kept = {each.member: each.best for each in strategies}
    unpruned = bench.text
    proved = [each for each in strategies if each.trial.verified]
    stop = min(deadline, time.monotonic() + _PRUNING_SECONDS)
    for done, each in enumerate(proved):
        share = time.monotonic() + (stop - time.monotonic()) / (len(proved) - done)
        bench.kept[each.member] = prune(bench, each.member, each.best, each.seed, share)
    seed = max((each.seed for each in proved), default=0)
    return Attempt(bench.text, len(proved) == len(failing), unpruned, seed, not finished)


def _take_turns(strategies: list[Strategy]) -> bool:
    """Each member gets its cheap stages before any gets a costly one. False if time ran out."""
    waiting = deque((each, each.stages()) for each in strategies)
    with contextlib.suppress(TimeoutError):
        while waiting:
            strategy, stages = waiting.popleft()
            # A guess is made from pieces of text, which may not fit together.
            with contextlib.suppress(DafnySyntaxError):
                if next(stages, False) and not strategy.trial.verified:
                    waiting.append((strategy, stages))
        return True
    return False
