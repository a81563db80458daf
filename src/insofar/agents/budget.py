"""Limits on a run's calls, tokens and time, which hold however many calls are under way."""

from __future__ import annotations

import math
import threading
import time
from dataclasses import dataclass

from insofar.agents.protocol import Reply
from insofar.agents.waiting import POLL_SECONDS
from insofar.core.dafny.process import CancelledError

_SHORTEST_REPLY = 256


@dataclass(frozen=True)
class Budget:
    """None is no limit. `tokens` counts input and output together."""

    calls: int | None = None
    tokens: int | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Usage:
    """`replayed_calls` are those of the `calls` that a transcript answered."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    replayed_calls: int = 0

    def __add__(self, other: Usage) -> Usage:
        return Usage(*(count + getattr(other, name) for name, count in vars(self).items()))

    @staticmethod
    def of(reply: Reply, *, replayed: bool = False) -> Usage:
        return Usage(1, reply.input_tokens, reply.output_tokens, reply.cached_tokens, int(replayed))


class BudgetSpentError(Exception):
    """The message names the limit."""


@dataclass(frozen=True)
class Grant:
    """The most tokens that one call can use."""

    prompt: int
    reply: int


class Meter:
    """A call reserves its worst case first, and gives back what it did not use."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._deadline = time.monotonic() + _limit(budget.seconds)
        self._changed = threading.Condition()
        self._by_role: dict[str, Usage] = {}
        self._under_way = 0
        self._reserved = 0

    @property
    def by_role(self) -> dict[str, Usage]:
        with self._changed:
            return dict(self._by_role)

    @property
    def usage(self) -> Usage:
        return sum(self.by_role.values(), Usage())

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def calls_left(self) -> float:
        with self._changed:
            return _limit(self._budget.calls) - self.usage.calls - self._under_way

    def check_time(self) -> None:
        if self.seconds_left <= 0:
            raise BudgetSpentError(f"the time budget ({self._budget.seconds:g} s) is spent")

    def reserve(self, prompt: int, reply: int, stop: threading.Event) -> Grant:
        """Waits for other calls if they may leave room. The last call may get a shorter reply."""
        with self._changed:
            while True:
                self.check_time()
                if stop.is_set():
                    raise CancelledError
                used = self.usage
                spent = used.input_tokens + used.output_tokens + self._reserved
                room = min(reply, _limit(self._budget.tokens) - spent - prompt)
                enough = reply if self._under_way else min(reply, _SHORTEST_REPLY)
                if self.calls_left > 0 and room >= enough:
                    self._under_way += 1
                    self._reserved += prompt + int(room)
                    return Grant(prompt, int(room))
                if not self._under_way:
                    raise BudgetSpentError(
                        f"the token budget ({self._budget.tokens}) has no room for another call"
                        if self.calls_left > 0
                        else f"the call budget ({self._budget.calls}) is spent"
                    )
                self._changed.wait(POLL_SECONDS)

    def settle(self, role: str, grant: Grant, usage: Usage | None) -> None:
        """With no `usage`, the call may have been billed in full, so its tokens stay reserved."""
        with self._changed:
            self._under_way -= 1
            if usage is not None:
                self._reserved -= grant.prompt + grant.reply
            self.add(role, usage or Usage(calls=1))

    def add(self, role: str, usage: Usage) -> None:
        with self._changed:
            self._by_role[role] = self._by_role.get(role, Usage()) + usage
            self._changed.notify_all()


def _limit(value: float | None) -> float:
    return math.inf if value is None else value
