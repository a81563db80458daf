"""OpenAI's Chat Completions API, which Ollama, vLLM and llama.cpp also serve."""

from __future__ import annotations

import os
import re
import threading
from typing import TYPE_CHECKING, Any

from insofar.agents.clients import sdk
from insofar.agents.protocol import Ending, ModelError, Prompt, Reply, estimate_tokens
from insofar.agents.secrets import Secrets
from insofar.agents.transcript import digest

if TYPE_CHECKING:
    from openai import OpenAI

OPENAI_NAME = re.compile(r"gpt-|chatgpt-|o\d+(?:[-@]|$)")

_HOME = "https://api.openai.com/v1"
_ENDINGS: dict[str | None, Ending] = {"length": "truncated", "content_filter": "refused"}


class OpenAIModel:
    """A `keyless` server is never sent the user's OpenAI key."""

    def __init__(self, provider: str, model: str, url: str | None, *, keyless: bool) -> None:
        url = url or os.environ.get("OPENAI_BASE_URL", "").strip() or _HOME
        shown, private = sdk.read_url(url)
        key = None if keyless else sdk.read_key("OPENAI_API_KEY")
        self.name = f"{provider}:{model}" + ("" if shown == _HOME else f"@{shown}")
        self.identity = self.name
        if shown == _HOME and not key:
            raise ModelError(f"{self.name} needs a key: set OPENAI_API_KEY")
        self.secrets = Secrets(private)
        self._model = model
        self._key_advice = f"{'check' if key else 'set'} OPENAI_API_KEY"
        if keyless:
            self._key_advice += ", and name the model as openai:MODEL@URL"
        # OpenAI's own models refuse `max_tokens`, and other servers may know nothing else.
        theirs = OPENAI_NAME.match(model) and not model.startswith("gpt-oss")
        self._from_openai = shown == _HOME or bool(theirs and not keyless)
        self._sdk = sdk.load("openai")
        with sdk.starting(self.name, self.secrets):
            # The caller retries, so that each attempt is inside the budget.
            self._client: OpenAI = self._sdk.OpenAI(
                api_key=key or sdk.NO_KEY, base_url=url, max_retries=0
            )

    def ask(self, prompt: Prompt, *, tokens: int, seconds: float, stop: threading.Event) -> Reply:
        settings: dict[str, Any] = {"max_tokens": tokens}
        if self._from_openai:
            prefix = digest(prompt.instructions, prompt.context)
            settings = {"max_completion_tokens": tokens, "prompt_cache_key": prefix}
        with sdk.calling(self._sdk, self._key_advice):
            completion = self._client.chat.completions.create(
                model=self._model,
                messages=[
                    {"role": "system", "content": prompt.instructions},
                    {"role": "user", "content": f"{prompt.context}\n\n{prompt.request}"},
                ],
                timeout=seconds,
                **settings,
            )
            choice, usage = completion.choices[0], completion.usage
            text = _text_of(choice.message.content)
            ending = _ENDINGS.get(choice.finish_reason, "complete")
            return Reply(
                text,
                "refused" if choice.message.refusal else ending,
                sdk.count(usage, "prompt_tokens", estimate_tokens(prompt.text)),
                sdk.count(usage, "completion_tokens", estimate_tokens(text)),
                sdk.count(getattr(usage, "prompt_tokens_details", None), "cached_tokens"),
            )


def _text_of(content: Any) -> str:
    """Some servers send a list of parts."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part["type"] == "text")
