"""Runs a tool under a wall clock and a memory cap, and leaves none of its processes behind."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

Limit: TypeAlias = Literal["time", "memory"]

_POLL_SECONDS = 0.05
_WEIGH_SECONDS = 0.25

# We hold the only other end of the watchdog's pipe, so it wakes however we die, even by SIGKILL.
_WATCHDOG = """exec 3<&0 </dev/null
scratch=$1
shift
(read -r _ <&3; [ -z "$scratch" ] || rm -rf -- "$scratch"; kill -s KILL 0) >/dev/null 2>&1 &
exec "$@" 3<&-
"""


class CancelledError(Exception):
    """The run was called off from another thread."""


@dataclass(frozen=True)
class Finished:
    """`output` holds both streams. `exceeded` names the limit that ended the run, if one did."""

    exit_code: int
    output: str
    seconds: float
    exceeded: Limit | None


def run_process(
    command: Sequence[str | Path],
    *,
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    memory: int | None = None,
    cancel: threading.Event | None = None,
    scratch: bool = False,
) -> Finished:
    """`memory` caps the resident bytes of the command and its descendants together.

    A `scratch` folder is removed if we die before the command ends.
    """
    started = time.monotonic()
    with tempfile.TemporaryFile() as output:
        with _guarded(command, folder, environment, scratch, output.fileno()) as process:
            exceeded = _watch(process, started + timeout, memory, cancel)
        output.seek(0)
        text = output.read().decode(errors="replace")
    return Finished(process.returncode, text, time.monotonic() - started, exceeded)


@contextlib.contextmanager
def converse(
    command: Sequence[str | Path], *, scratch: Path, environment: Mapping[str, str]
) -> Iterator[tuple[int, socket.socket]]:
    """Starts a server. Gives its process group, and a socket that is its input and output."""
    ours, theirs = socket.socketpair()
    # The watchdog takes standard input, so the server's is copied from its output.
    joined = ["/bin/sh", "-c", 'exec "$@" <&1 2>/dev/null', "sh", *command]
    with ours, theirs, _guarded(joined, scratch, environment, True, theirs.fileno()) as process:
        theirs.close()
        yield process.pid, ours


@contextlib.contextmanager
def _guarded(
    command: Sequence[str | Path],
    folder: Path,
    environment: Mapping[str, str],
    scratch: bool,
    output: int,
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, "sh", folder if scratch else "", *command],
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def worker_threads(jobs: int, cancel: threading.Event) -> Iterator[ThreadPoolExecutor]:
    """A pool that sets `cancel` when an exception, such as Ctrl-C, leaves the block."""
    pool = ThreadPoolExecutor(jobs)
    try:
        yield pool
    except BaseException:
        cancel.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _watch(
    process: subprocess.Popen[bytes],
    deadline: float,
    memory: int | None,
    cancel: threading.Event | None,
) -> Limit | None:
    weighed = time.monotonic()
    with _pause_for(process) as pause:
        while process.poll() is None:
            now = time.monotonic()
            if cancel is not None and cancel.is_set():
                raise CancelledError
            if now >= deadline:
                return "time"
            if memory is not None and now - weighed >= _WEIGH_SECONDS:
                weighed = now
                if sum(group_members(process.pid).values()) > memory:
                    return "memory"
            pause()
    return None


@contextlib.contextmanager
def _pause_for(process: subprocess.Popen[bytes]) -> Iterator[Callable[[], object]]:
    """A short sleep that ends as the process does, where the kernel can tell us."""
    try:
        handle = os.pidfd_open(process.pid)
    except (AttributeError, OSError):
        yield lambda: time.sleep(_POLL_SECONDS / 10)
        return
    try:
        poller = select.poll()
        poller.register(handle, select.POLLIN)
        yield lambda: poller.poll(_POLL_SECONDS * 1000)
    finally:
        os.close(handle)


def group_members(group: int) -> dict[int, int]:
    """The resident bytes of each running process in a process group."""
    members = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getpgid(int(entry.name)) == group:
                fields = (entry / "stat").read_bytes().rpartition(b")")[2].split()
                if fields[0] != b"Z":
                    members[int(entry.name)] = int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
    return members
