"""Keeps keys out of everything that is shown or stored."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote

SECRET_NAME = re.compile(r"(?:\b|_|api)(?:key|token|secret|password)$", re.IGNORECASE)

_HIDDEN = "[hidden]"
# Shorter values are placeholders such as EMPTY, and hiding them would damage programs.
_SHORTEST = 8
# A server may echo only a part of a key, or fold it over two lines.
_PIECE = 16


class Secrets:
    """The given values, and those of environment variables that are named like secrets."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        inherited = (value for name, value in os.environ.items() if SECRET_NAME.search(name))
        known = {value.strip() for value in (*values, *inherited)}
        self._pieces = {
            form[start : start + _PIECE]
            for value in known
            if len(value) >= _SHORTEST
            for form in _forms(value)
            for start in range(max(1, len(form) - _PIECE + 1))
        }

    def hide(self, text: str, *, unless_in: str = "") -> str:
        """What also occurs in `unless_in` is kept: a reply may quote its own prompt."""
        spans = sorted(
            found.span()
            for piece in self._pieces
            if piece in text and piece not in unless_in
            for found in re.finditer(re.escape(piece), text)
        )
        kept: list[str] = []
        done = 0
        for start, end in spans:
            if start > done or not kept:
                kept += [text[done:start], _HIDDEN]
            done = max(done, end)
        return "".join([*kept, text[done:]])


def _forms(value: str) -> set[str]:
    raw = os.fsencode(value)
    return {value, json.dumps(value)[1:-1], quote(raw, safe=""), base64.b64encode(raw).decode()}
