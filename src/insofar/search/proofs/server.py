"""A warm Dafny for the search's many small questions. Its answers are advice, never proof."""

from __future__ import annotations

import contextlib
import json
import os
import re
import socket
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from insofar.core.dafny.process import CancelledError, converse, group_members
from insofar.core.dafny.runner import DEFAULT_MEMORY, environment_for
from insofar.core.dafny.toolchain import Toolchain

_HEADER = re.compile(rb"Content-Length: (\d+)\r\n(?:[^\r]+\r\n)*\r\n")
_POLL_SECONDS = 0.2
# The server keeps some memory for each text, so it is replaced well below the cap.
_RECYCLE_BYTES = DEFAULT_MEMORY * 2 // 3
_CORRECT, _FINISHED = 5, 4
_REJECTED = ("ParsingFailed", "ResolutionFailed", "InternalException")


@dataclass(frozen=True)
class Problem:
    """Offsets are in the text that was asked about."""

    offset: int
    message: str
    related: tuple[int, ...]

    @property
    def gave_up(self) -> bool:
        return "timed out" in self.message or "out of resource" in self.message


@dataclass(frozen=True)
class Answer:
    """`resolved` is false for a text with a syntax or type error.

    `failed` and `verified` hold the offsets of the names of the declarations that were asked about.
    """

    resolved: bool
    problems: tuple[Problem, ...] = ()
    failed: frozenset[int] = frozenset()
    verified: frozenset[int] = frozenset()


class Server:
    """Dafny's language server: about four times as fast for each text as a new process."""

    def __init__(self, toolchain: Toolchain, cancel: threading.Event | None = None) -> None:
        self.toolchain = toolchain
        self.questions = 0
        self._cancel = cancel
        self._resources = contextlib.ExitStack()
        self._link: _Link | None = None

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._link = None
        self._resources.close()

    def ask(self, text: str, names: Sequence[int] | None, deadline: float) -> Answer | None:
        """Verifies the declarations whose names start at these offsets, or else all.

        None if the deadline passed or the server died.
        """
        self.questions += 1
        try:
            link = self._link or self._start(deadline)
            uri = (link.folder / f"text{self.questions}.dfy").as_uri()
            document = {"uri": uri, "languageId": "dafny", "version": 1, "text": text}
            link.send("textDocument/didOpen", {"textDocument": document})
            answer = _read_answer(link, uri, _Lines(text), names, deadline)
            link.send("textDocument/didClose", {"textDocument": {"uri": uri}})
        except OSError:
            self.close()
            return None
        if link.resident_bytes() > _RECYCLE_BYTES:
            self.close()
        return answer

    def _start(self, deadline: float) -> _Link:
        scratch = tempfile.TemporaryDirectory(prefix="insofar-", ignore_cleanup_errors=True)
        folder = Path(self._resources.enter_context(scratch))
        # The server would otherwise obey a project file in any folder above.
        (folder / "dfyconfig.toml").write_text("includes = []\n")
        command: list[str | Path] = [
            *(self.toolchain.dotnet, self.toolchain.dafny, "server", "--verify-on", "Never"),
            *("--solver-path", self.toolchain.z3, "--cores", "1", "--error-limit", "0"),
            *("--update-throttling", "0", "--log-location", folder, "--notify-ghostness", "false"),
            *("--notify-line-verification-status", "false"),
        ]
        started = converse(command, scratch=folder, environment=environment_for(folder))
        link = _Link(*self._resources.enter_context(started), folder, self._cancel)
        link.send("initialize", {"processId": os.getpid(), "capabilities": {}}, request=True)
        next(message for message in link.messages(deadline) if "result" in message)
        link.send("initialized", {})
        self._link = link
        return link


class _Link:
    def __init__(
        self, group: int, channel: socket.socket, folder: Path, cancel: threading.Event | None
    ) -> None:
        self.folder = folder
        self._group = group
        self._channel = channel
        self._cancel = cancel
        self._received = b""
        self._requests = 0

    def resident_bytes(self) -> int:
        return sum(group_members(self._group).values())

    def send(self, method: str, parameters: object, request: bool = False) -> None:
        self._requests += 1
        identity = {"id": self._requests} if request else {}
        self._write({"method": method, "params": parameters, **identity})

    def messages(self, deadline: float) -> Iterator[Any]:
        while True:
            header = _HEADER.search(self._received)
            if not header or len(self._received) < (end := header.end() + int(header[1])):
                self._receive(deadline)
                continue
            message = json.loads(self._received[header.end() : end])
            self._received = self._received[end:]
            if "method" in message and "id" in message:
                self._write({"id": message["id"], "result": None})
            else:
                yield message

    def _write(self, message: dict[str, object]) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._channel.settimeout(10)
        self._channel.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def _receive(self, deadline: float) -> None:
        if self._cancel is not None and self._cancel.is_set():
            raise CancelledError
        if time.monotonic() > deadline:
            raise TimeoutError
        self._channel.settimeout(_POLL_SECONDS)
        try:
            more = self._channel.recv(1 << 20)
        except TimeoutError:
            if self.resident_bytes() > DEFAULT_MEMORY:
                raise
            return
        if not more:
            raise ConnectionError
        self._received += more


class _Lines:
    """The protocol counts lines from 0, and columns in UTF-16 units."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *(end.end() for end in re.finditer("\n", text))]

    def offset(self, place: Any) -> int:
        line, units = place["start"]["line"], max(place["start"]["character"], 0)
        start: int = self._starts[min(max(line, 0), len(self._starts) - 1)]
        before = self._text[start : start + units].encode("utf-16-le")[: 2 * units]
        return start + len(before.decode("utf-16-le", "ignore"))


def _read_answer(
    link: _Link, uri: str, lines: _Lines, names: Sequence[int] | None, deadline: float
) -> Answer:
    problems: tuple[Problem, ...] = ()
    symbols: dict[int, Any] = {}
    wanted: list[int] | None = None
    for message in link.messages(deadline):
        method, content = message.get("method"), message.get("params")
        if not isinstance(content, dict) or content.get("uri") != uri:
            continue
        if method == "textDocument/publishDiagnostics":
            errors = (each for each in content["diagnostics"] if each["severity"] == 1)
            problems = tuple(_problem(each, uri, lines) for each in errors)
        elif method == "dafny/textDocument/symbolStatus":
            symbols = {
                lines.offset(each["nameRange"]): each for each in content["namedVerifiables"]
            }
        elif content.get("status") in _REJECTED:
            return Answer(False, problems)
        elif content.get("status") == "ResolutionSucceeded" and wanted is None:
            wanted = [offset for offset in symbols if names is None or offset in names]
            for offset in wanted:
                place = {
                    "textDocument": {"uri": uri},
                    "position": symbols[offset]["nameRange"]["start"],
                }
                link.send("dafny/textDocument/verifySymbol", place, request=True)
        if wanted is not None and all(symbols[each]["status"] >= _FINISHED for each in wanted):
            failed = frozenset(each for each in wanted if symbols[each]["status"] != _CORRECT)
            return Answer(True, problems, failed, frozenset(wanted) - failed)
    raise AssertionError("the messages end only by an exception")


def _problem(diagnostic: Any, uri: str, lines: _Lines) -> Problem:
    places = (each["location"] for each in diagnostic.get("relatedInformation") or ())
    related = tuple(lines.offset(each["range"]) for each in places if each["uri"] == uri)
    return Problem(lines.offset(diagnostic["range"]), diagnostic["message"], related)
