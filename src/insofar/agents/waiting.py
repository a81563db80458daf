"""Waits for work that may never end."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.5

T = TypeVar("T")


def wait_for(work: Callable[[], T], check: Callable[[], None], stop: threading.Event) -> T:
    """Runs `work` until it ends or `check` raises. Then it sets `stop` and leaves `work` behind."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    check()
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        thread.join(POLL_SECONDS)
        while not outcome.done():
            check()
            thread.join(POLL_SECONDS)
    except BaseException:
        stop.set()
        thread.join(_GRACE_SECONDS)
        raise
    return outcome.result()
