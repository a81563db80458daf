"""Turns the name that a user gives into a model."""

from __future__ import annotations

import re

from insofar.agents.clients.anthropic_api import AnthropicModel
from insofar.agents.clients.command import CommandModel
from insofar.agents.clients.openai_api import OPENAI_NAME, OpenAIModel
from insofar.agents.protocol import Model, ModelError

__all__ = ["Model", "ModelError", "open_model"]

_LOCAL_SERVERS = {
    "ollama": "http://localhost:11434/v1",
    "vllm": "http://localhost:8000/v1",
    "llamacpp": "http://localhost:8080/v1",
}
_AT_URL = re.compile(r"@(?=\w+://)")


def open_model(name: str) -> Model:
    """Makes no call. Raises `ModelError` if the name, the key or the SDK is missing or wrong."""
    name = name.strip()
    if name.startswith("command:"):
        return CommandModel(name.removeprefix("command:"))
    if name.startswith("claude-"):
        name = f"anthropic:{name}"
    elif OPENAI_NAME.match(name):
        name = f"openai:{name}"
    label, *urls = _AT_URL.split(name, maxsplit=1)
    url = urls[0] if urls else None
    provider, _, model = label.partition(":")
    if model and provider == "anthropic":
        return AnthropicModel(model, url)
    if model and provider == "openai":
        return OpenAIModel(provider, model, url, keyless=False)
    if model and provider in _LOCAL_SERVERS:
        return OpenAIModel(provider, model, url or _LOCAL_SERVERS[provider], keyless=True)
    # The name is not quoted: it may be a key that was pasted in the wrong place.
    raise ModelError(
        "the model's name is not understood; write anthropic:MODEL, openai:MODEL, ollama:MODEL, "
        "vllm:MODEL or llamacpp:MODEL, each with an optional @URL, or command:PROGRAM ARGS"
    )
