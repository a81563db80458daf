"""Compressed data and Markdown, which a payload must pass through on its way to a sink."""

from __future__ import annotations

import re
import zlib
from functools import partial
from typing import TYPE_CHECKING

from insofar.domains.python.witness.evaluator.values import GiveUp, Pure, Value
from insofar.domains.python.witness.world.inputs import WINDOWS
from insofar.domains.python.witness.world.registry import FUNCTIONS, function
from insofar.domains.python.witness.world.storage import Stream

if TYPE_CHECKING:
    from insofar.domains.python.witness.world.state import World

_MAX_EXPANDED = 100_000


def _expand(window: int, data: bytes) -> bytes:
    decompressor = zlib.decompressobj(window)
    try:
        expanded = decompressor.decompress(data, _MAX_EXPANDED)
    except zlib.error:
        expanded = b""
    if not decompressor.eof or decompressor.unused_data:
        raise GiveUp("not one small compressed stream")
    return expanded


def _decompress(name: str, world: World, data: Value) -> Value:
    return Pure(world.machine, f"{name}.decompress", partial(_expand, WINDOWS[name]))(data)


FUNCTIONS.update({f"{name}.decompress": partial(_decompress, name) for name in WINDOWS})


@function("gzip.open")
def _open_gzip(world: World, filename: Value, mode: Value = "rb", **_options: Value) -> Stream:
    file = filename
    if not isinstance(file, Stream):
        file = world.resolve("builtins.open")(filename, mode.strip("tb") + "b")

    def load() -> Value:
        content = _decompress("gzip", world, file.opened().read())
        return content.decode() if "t" in mode else content

    return Stream(world, load)


@function("markdown.markdown")
def _render_markdown(world: World, text: Value) -> Value:
    """Only a word, and a script element, which Markdown copies as it is."""
    if isinstance(text, str) and re.fullmatch(r"<script>[^<]*</script>", text):
        return text
    if isinstance(text, str) and text.isalnum():
        return f"<p>{text}</p>"
    return world.machine.absorb([text])
