"""Every role calls its model through here: budgets, retries, transcripts and hidden keys."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable
from dataclasses import astuple, replace

from insofar.agents.budget import Meter, Usage
from insofar.agents.protocol import CallError, Model, ModelError, Prompt, Reply
from insofar.agents.templates import shorten
from insofar.agents.transcript import Transcript
from insofar.agents.waiting import wait_for
from insofar.core.dafny.process import CancelledError

DEFAULT_REPLY_TOKENS = 16_000
LONGEST_CALL = 600.0
LONGEST_REPLY = 1_000_000
RETRY_PAUSES = (0.5, 1.0, 2.0)

_LONGEST_PAUSE = 60.0
_LONGEST_MESSAGE = 500
_FRAMING_TOKENS = 64


class Caller:
    def __init__(
        self,
        model: Model,
        meter: Meter,
        transcript: Transcript,
        *,
        reply_tokens: int = DEFAULT_REPLY_TOKENS,
        progress: Callable[[str], None] | None = None,
    ) -> None:
        self.meter = meter
        self._model = model
        self._transcript = transcript
        self._reply_tokens = reply_tokens
        self._say = progress or (lambda _: None)

    def has_saved(self, step: str) -> bool:
        return step in self._transcript.replies

    def ask(self, step: str, prompt: Prompt, cancel: threading.Event) -> Reply:
        """`step` names the call, in the same way each time that the job is run.

        Raises `BudgetSpentError`, `CallError` once retries have failed, `ModelError` and
        `CancelledError`.
        """
        if (saved := self._transcript.replies.pop(step, None)) is not None:
            self.meter.add(prompt.role, Usage.of(saved, replayed=True))
            return saved
        pauses = list(RETRY_PAUSES)
        while True:
            try:
                return self._attempt(step, prompt, cancel)
            except (CallError, ModelError) as error:
                message = self._message(error)
                self._transcript.record_failure(step, message)
                failure = error if isinstance(error, CallError) else None
            # Raised out here, so that no exception that quotes a key hangs on to it.
            if failure is None:
                raise ModelError(message)
            if not (failure.retry and pauses):
                raise CallError(message, retry=False)
            usual = pauses.pop(0) * random.uniform(0.75, 1)
            pause = min(usual if failure.wait is None else failure.wait, _LONGEST_PAUSE)
            self._say(f"{message}; trying again in {pause:.1f} s")
            cancel.wait(min(pause, self.meter.seconds_left))

    def _attempt(self, step: str, prompt: Prompt, cancel: threading.Event) -> Reply:
        # No token is shorter than a byte.
        most = len(prompt.text.encode()) + _FRAMING_TOKENS
        grant = self.meter.reserve(most, self._reply_tokens, cancel)
        started = time.monotonic()
        # The client's own limit comes after ours, so that the message names the right one.
        seconds = min(LONGEST_CALL, self.meter.seconds_left) + 1
        stop = threading.Event()

        def check() -> None:
            self.meter.check_time()
            if cancel.is_set():
                raise CancelledError
            if time.monotonic() - started > LONGEST_CALL:
                raise CallError(f"gave no reply in {LONGEST_CALL:g} s", retry=False)

        def call() -> Reply:
            return self._model.ask(prompt, tokens=grant.reply, seconds=seconds, stop=stop)

        usage = None
        try:
            reply = self._cleaned(wait_for(call, check, stop), prompt)
            usage = Usage.of(reply)
        except (CallError, ModelError) as error:
            if not isinstance(error, CallError) or error.free:
                usage = Usage()
            raise
        finally:
            self.meter.settle(prompt.role, grant, usage)
        hide = self._model.secrets.hide
        self._transcript.record(
            step,
            Prompt(*map(hide, astuple(prompt))),
            replace(reply, text=hide(reply.text)),
            time.monotonic() - started,
        )
        return reply

    def _cleaned(self, reply: Reply, prompt: Prompt) -> Reply:
        text = self._model.secrets.hide(reply.text[:LONGEST_REPLY], unless_in=prompt.text)
        ending = "truncated" if len(reply.text) > LONGEST_REPLY else reply.ending
        return replace(reply, text=text.encode(errors="replace").decode(), ending=ending)

    def _message(self, error: Exception) -> str:
        text = self._model.secrets.hide(f"{self._model.name} {error}")
        line = "".join(each if each.isprintable() else " " for each in text)
        return " ".join(shorten(line, _LONGEST_MESSAGE).split())
