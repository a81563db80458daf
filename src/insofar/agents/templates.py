"""Fills the prompts in `prompts/`, and marks off the text that is only data."""

from __future__ import annotations

import re
from importlib.resources import files
from string import Template


def fill(name: str, **values: str) -> str:
    """In one pass, so a `$` in a value stays as it is."""
    template = files("insofar.agents").joinpath("prompts", f"{name}.txt").read_text("utf-8")
    return Template(template).substitute(values).strip()


def fenced(text: str, language: str = "text") -> str:
    """In a fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    body = text.replace("\r\n", "\n").removesuffix("\n").encode(errors="replace").decode()
    return f"{fence}{language}\n{body}\n{fence}"


def shorten(text: str, limit: int) -> str:
    """Keeps the head and the tail, about `limit` characters in all."""
    if len(text) <= limit:
        return text
    head, tail = limit * 2 // 3, limit // 3
    return f"{text[:head]}\n[{len(text) - head - tail} characters left out]\n{text[-tail:]}"
