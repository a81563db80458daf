"""An append-only record of a run's calls, from which a killed run takes up again.

One JSON object a line: `start`, then a `call` or a `failure` for each attempt, then `end`.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import itertools
import json
import os
import threading
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, get_args

from insofar.agents.protocol import Ending, Prompt, Reply
from insofar.core.results import InsofarError

VERSION = 1


def digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


class Transcript:
    """Replies are found by their step, not by their prompt, which may vary between runs."""

    def __init__(self, file: BinaryIO | None = None, path: Path | None = None) -> None:
        self.path = path
        self.replies: dict[str, Reply] = {}
        self._file = file
        self._lock = threading.Lock()

    def start(self, subject: str, model: str, *, resume: bool) -> None:
        if self._file is not None:
            self._file.seek(0)
            content = self._file.read()
            earlier = self._resumable(content, subject)
            self.replies = earlier if resume else {}
            if content and not content.endswith(b"\n"):
                self._write(b"\n")
        resumed = bool(self.replies)
        self._append(event="start", version=VERSION, subject=subject, model=model, resumed=resumed)

    def record(self, step: str, prompt: Prompt, reply: Reply, seconds: float) -> None:
        self._append(
            event="call",
            step=step,
            seconds=round(seconds, 3),
            prompt=asdict(prompt),
            reply=asdict(reply),
        )

    def record_failure(self, step: str, message: str) -> None:
        self._append(event="failure", step=step, message=message)

    def end(self, *, solved: bool, reason: str) -> None:
        """A run that ends unsolved is never replayed, so that it can be tried afresh."""
        self._append(event="end", solved=solved, reason=reason)

    def _resumable(self, content: bytes, subject: str) -> dict[str, Reply]:
        replies: dict[str, Reply] = {}
        ours = False
        for line in content.split(b"\n"):
            # A line that a kill cut short costs that one call.
            with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
                record = json.loads(line)
                if record["event"] == "start":
                    if record["version"] != VERSION:
                        raise InsofarError(
                            f"{self.path} is a transcript of version {record['version']!r}, and "
                            f"this insofar reads version {VERSION}; move it away, or upgrade"
                        )
                    ours = record["subject"] == subject
                    if not (ours and record["resumed"]):
                        replies = {}
                elif record["event"] == "call" and ours:
                    replies[record["step"]] = _read_reply(record["reply"])
                elif record["event"] == "end" and not record["solved"]:
                    replies = {}
        return replies

    def _append(self, **record: object) -> None:
        self._write(json.dumps(record).encode() + b"\n")

    def _write(self, data: bytes) -> None:
        if self._file is None:
            return
        with self._lock, _explained(self.path):
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())


@contextlib.contextmanager
def open_transcript(
    path: Path | None, *, subject: str, model: str, resume: bool = True
) -> Iterator[Transcript]:
    """`subject` is a digest of the job. With no `path`, nothing is kept."""
    if path is None:
        yield Transcript()
        return
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file, path = _claim(path)
    with file:
        transcript = Transcript(file, path)
        transcript.start(subject, model, resume=resume)
        yield transcript


def _claim(first: Path) -> tuple[BinaryIO, Path]:
    """While another run holds a file, the next of NAME.2, NAME.3 and so on is used."""
    numbers = itertools.count(2)
    path = first
    while True:
        with contextlib.ExitStack() as unless_claimed, contextlib.suppress(BlockingIOError):
            handle = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
            file = unless_claimed.enter_context(open(handle, "a+b", buffering=0))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            unless_claimed.pop_all()
            return file, path
        path = first.with_stem(f"{first.stem}.{next(numbers)}")


def _read_reply(stored: Any) -> Reply:
    reply = Reply(**stored)
    counts = (reply.input_tokens, reply.output_tokens, reply.cached_tokens)
    if reply.ending not in get_args(Ending) or not all(type(each) is int for each in counts):
        raise ValueError(stored)
    str.encode(reply.text)
    return reply


@contextlib.contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InsofarError(
            f"cannot write the transcript {path}: {error.strerror}; "
            "choose another folder with --transcripts"
        ) from error
