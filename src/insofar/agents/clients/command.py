"""Any program that reads a prompt on standard input and prints a reply."""

from __future__ import annotations

import os
import shlex
import shutil
import tempfile
import threading
from itertools import pairwise
from pathlib import Path

from insofar.agents.protocol import (
    BYTES_PER_TOKEN,
    CallError,
    Ending,
    ModelError,
    Prompt,
    Reply,
    estimate_tokens,
)
from insofar.agents.secrets import SECRET_NAME, Secrets
from insofar.core.dafny.process import CancelledError, run_process

_LONGEST_LOG = 16 << 20
_LOG_TAIL = 4096
# The shell only connects the streams: the user's words reach it as arguments, never as code.
_CONNECT = 'exec <prompt >reply 2>log; cd -- "$1" || exit; shift; exec "$@"'


class CommandModel:
    def __init__(self, line: str) -> None:
        try:
            words = shlex.split(line)
        except ValueError as error:
            raise ModelError(f"the model's command cannot be read: {str(error).lower()}") from None
        if not words or "\0" in line:
            raise ModelError("`command:` needs a program, as in `command:claude -p`")
        pairs = [*pairwise(words), *(word.partition("=")[::2] for word in words)]
        self.secrets = Secrets(value for name, value in pairs if SECRET_NAME.search(name))
        # The arguments may hold a key, so they are never shown.
        self.name = self.secrets.hide(f"command:{words[0]}")
        self._folder = os.getcwd()
        self.identity = shlex.join([self._folder, *words])
        program = shutil.which(os.path.expanduser(words[0]))
        if program is None:
            raise ModelError(f"{self.name} is not a program that can be run, here or on PATH")
        self._words = [os.path.abspath(program), *words[1:]]

    def ask(self, prompt: Prompt, *, tokens: int, seconds: float, stop: threading.Event) -> Reply:
        longest = tokens * BYTES_PER_TOKEN
        with tempfile.TemporaryDirectory(prefix="insofar-") as name:
            folder = Path(name)
            reply, log = folder / "reply", folder / "log"
            (folder / "prompt").write_bytes(prompt.text.encode())
            reply.touch()
            log.touch()
            try:
                finished = run_process(
                    ["/bin/sh", "-c", _CONNECT, "sh", self._folder, *self._words],
                    folder=folder,
                    environment=os.environ,
                    timeout=seconds,
                    cancel=_StopOrFlood(stop, {reply: longest, log: _LONGEST_LOG}),
                    scratch=True,
                )
            except CancelledError:
                if stop.is_set():
                    raise
                finished = None
            with reply.open("rb") as file:
                output = file.read(longest + 1)
            if len(output) <= longest:
                if finished is None:
                    flood = f"wrote more than {_LONGEST_LOG >> 20} MiB to standard error"
                    raise CallError(flood, retry=False)
                if finished.exceeded:
                    raise CallError("gave no reply in time", retry=False)
                if finished.exit_code:
                    said = _tail(log) or _tail(reply) or "it printed nothing"
                    raise CallError(f"ended with status {finished.exit_code}: {said}", retry=True)
        text = output[:longest].decode("utf-8-sig", errors="replace")
        ending: Ending = "truncated" if len(output) > longest else "complete"
        return Reply(text, ending, estimate_tokens(prompt.text), min(tokens, estimate_tokens(text)))


class _StopOrFlood(threading.Event):
    """Also reads as set once a file has outgrown its limit."""

    def __init__(self, stop: threading.Event, limits: dict[Path, int]) -> None:
        super().__init__()
        self._stop = stop
        self._limits = limits

    def is_set(self) -> bool:
        flooded = any(path.stat().st_size > limit for path, limit in self._limits.items())
        return flooded or self._stop.is_set()


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        start = file.seek(max(0, path.stat().st_size - _LOG_TAIL))
        text = file.read(_LOG_TAIL).decode(errors="replace")
    # A word that was cut in two may be the end of a key, too short to be recognised.
    return " ".join(text.split()[1 if start else 0 :])
