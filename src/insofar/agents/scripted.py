"""A model that says what it was told to say, for tests."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import TypeAlias

from insofar.agents.protocol import Prompt, Reply, estimate_tokens
from insofar.agents.secrets import Secrets

Line: TypeAlias = str | Reply | BaseException | Callable[[Prompt], str]


class ScriptedModel:
    """`replies` are the proposer's, and a keyword gives the script of any other role.

    A script's last line is repeated, and a role with no script says nothing. A line that is an
    exception is raised. `prompts` holds all that was asked.
    """

    def __init__(self, replies: Iterable[Line] = (), **roles: Iterable[Line]) -> None:
        self.name = self.identity = "scripted"
        self.secrets = Secrets()
        self.prompts: list[Prompt] = []
        scripts = {"proposer": replies, **roles}
        self._scripts = {role: list(lines) for role, lines in scripts.items()}
        self._lock = threading.Lock()

    def asked(self, role: str) -> list[Prompt]:
        return [prompt for prompt in self.prompts if prompt.role == role]

    def ask(self, prompt: Prompt, *, tokens: int, seconds: float, stop: threading.Event) -> Reply:
        with self._lock:
            self.prompts.append(prompt)
            script = self._scripts.get(prompt.role) or [""]
            line = script.pop(0) if len(script) > 1 else script[0]
        if isinstance(line, BaseException):
            raise line
        if isinstance(line, Reply):
            return line
        text = line if isinstance(line, str) else line(prompt)
        return Reply(text, "complete", estimate_tokens(prompt.text), estimate_tokens(text))
