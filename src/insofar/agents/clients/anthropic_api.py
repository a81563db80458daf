"""Anthropic's Messages API."""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING

from insofar.agents.clients import sdk
from insofar.agents.protocol import Ending, ModelError, Prompt, Reply, estimate_tokens
from insofar.agents.secrets import Secrets

if TYPE_CHECKING:
    from anthropic import Anthropic

_HOME = "https://api.anthropic.com"
_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}
_HEAD_START_SECONDS = 2.0


class AnthropicModel:
    def __init__(self, model: str, url: str | None) -> None:
        url = url or os.environ.get("ANTHROPIC_BASE_URL", "").strip() or _HOME
        shown, private = sdk.read_url(url)
        key, token = sdk.read_key("ANTHROPIC_API_KEY"), sdk.read_key("ANTHROPIC_AUTH_TOKEN")
        self.name = f"anthropic:{model}" + ("" if shown == _HOME else f"@{shown}")
        self.identity = self.name
        if shown == _HOME and not (key or token):
            raise ModelError(f"{self.name} needs a key: set ANTHROPIC_API_KEY")
        headers = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").split("\n")
        self.secrets = Secrets([*private, *(line.partition(":")[2] for line in headers)])
        self._model = model
        variable = "ANTHROPIC_AUTH_TOKEN" if token and not key else "ANTHROPIC_API_KEY"
        self._key_advice = f"{'check' if key or token else 'set'} {variable}"
        self._first_calls: dict[tuple[str, str], threading.Event] = {}
        self._sdk = sdk.load("anthropic")
        with sdk.starting(self.name, self.secrets):
            self._client: Anthropic = self._sdk.Anthropic(
                api_key=key if key or token else sdk.NO_KEY,
                auth_token=token,
                base_url=url,
                # The caller retries, so that each attempt is inside the budget.
                max_retries=0,
            )

    def ask(self, prompt: Prompt, *, tokens: int, seconds: float, stop: threading.Event) -> Reply:
        # A prefix is cached only once the server has read it, so its first call goes ahead alone.
        done = threading.Event()
        first = self._first_calls.setdefault((prompt.instructions, prompt.context), done)
        if first is not done:
            first.wait(_HEAD_START_SECONDS)
        try:
            if stop.is_set():
                return Reply("", "truncated")
            with sdk.calling(self._sdk, self._key_advice):
                return self._send(prompt, tokens, seconds)
        finally:
            done.set()

    def _send(self, prompt: Prompt, tokens: int, seconds: float) -> Reply:
        message = self._client.messages.create(
            model=self._model,
            max_tokens=tokens,
            system=[
                {
                    "type": "text",
                    "text": prompt.instructions,
                    "cache_control": {"type": "ephemeral"},
                }
            ],
            messages=[
                {
                    "role": "user",
                    "content": [
                        {
                            "type": "text",
                            "text": prompt.context,
                            "cache_control": {"type": "ephemeral"},
                        },
                        {"type": "text", "text": prompt.request},
                    ],
                }
            ],
            timeout=seconds,
        )
        text = "".join(block.text for block in message.content if block.type == "text")
        usage = message.usage
        cached = sdk.count(usage, "cache_read_input_tokens")
        stored = sdk.count(usage, "cache_creation_input_tokens")
        return Reply(
            text,
            _ENDINGS.get(message.stop_reason, "complete"),
            sdk.count(usage, "input_tokens", estimate_tokens(prompt.text)) + cached + stored,
            sdk.count(usage, "output_tokens", estimate_tokens(text)),
            cached,
        )
