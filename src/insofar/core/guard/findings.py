"""What the guard says about a text."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from insofar.core.syntax import Node

_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Finding:
    """Lines and columns count from 1."""

    line: int
    column: int
    reason: str


@dataclass(frozen=True)
class Review:
    """`refusals` are on the candidate's lines. `trust`, on the task's, is what it assumes."""

    refusals: tuple[Finding, ...]
    trust: tuple[Finding, ...]


class Remark(NamedTuple):
    offset: int
    reason: str


def locate(text: str, remarks: Iterable[Remark]) -> tuple[Finding, ...]:
    """In the order of the text, and only the first remark for each place."""
    starts = [0, *(end.end() for end in re.finditer("\n", text))]
    found: dict[int, Finding] = {}
    for offset, reason in remarks:
        line = bisect_right(starts, offset)
        found.setdefault(offset, Finding(line, offset - starts[line - 1] + 1, reason))
    return tuple(found[offset] for offset in sorted(found))


def quoted(node: Node) -> str:
    text = node.text
    return f"`{text}`" if len(text) <= _LONGEST_QUOTE else f"`{text[:_LONGEST_QUOTE]}...`"


def titled(member: Node) -> str:
    return f"{member.kind} `{member.value}`" if member.value else quoted(member)
