"""Makes the altered texts that put questions to Dafny. Their answers can only refuse."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import TypeAlias

# An offset, a length to remove, and what to put there.
Edit: TypeAlias = tuple[int, int, str]


def unused_name(text: str) -> str:
    return "v" + hashlib.sha256(text.encode()).hexdigest()[:16]


def splice(text: str, edits: Iterable[Edit]) -> str:
    pieces, end = [], 0
    for offset, length, new in sorted(edits):
        pieces += [text[end:offset], new]
        end = offset + length
    return "".join([*pieces, text[end:]])
