"""Makes the altered texts that put questions to Dafny. Their answers can only refuse."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable


def unused_name(text: str) -> str:
    return "v" + hashlib.sha256(text.encode()).hexdigest()[:16]


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Each edit is an offset, a length to remove, and what to put there."""
    pieces, end = [], 0
    for offset, length, new in sorted(edits):
        pieces += [text[end:offset], new]
        end = offset + length
    return "".join([*pieces, text[end:]])
