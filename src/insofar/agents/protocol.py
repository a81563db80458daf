"""What a model is asked, what it answers, and how a call can fail."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

from insofar.agents.secrets import Secrets
from insofar.core.results import InsofarError

Ending: TypeAlias = Literal["complete", "truncated", "refused"]

BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class Prompt:
    """`instructions` and `context` stay the same from call to call, so a server can cache them."""

    role: str
    instructions: str
    context: str
    request: str

    @property
    def text(self) -> str:
        return f"{self.instructions}\n\n{self.context}\n\n{self.request}\n"


@dataclass(frozen=True)
class Reply:
    """`input_tokens` includes the `cached_tokens`."""

    text: str
    ending: Ending = "complete"
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0


class ModelError(InsofarError):
    """No call to this model can work: its name, key or installation is wrong."""


class CallError(Exception):
    """One call failed. It is `free` if the model cannot have started on it."""

    def __init__(
        self, message: str, *, retry: bool, free: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.free = free
        self.wait = wait


class Model(Protocol):
    """`name` is for people. `identity` tells models apart, and is only ever stored as a digest."""

    name: str
    identity: str
    secrets: Secrets

    def ask(self, prompt: Prompt, *, tokens: int, seconds: float, stop: threading.Event) -> Reply:
        """One attempt at a reply of at most `tokens`. Several threads may call it at once."""


def estimate_tokens(text: str) -> int:
    """For models that report no count."""
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)
