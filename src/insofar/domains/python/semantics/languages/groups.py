"""What a group of a pattern can capture."""

from __future__ import annotations

from typing import assert_never

from . import syntax
from .terms import Pattern


def group_language(pattern: Pattern, group: int | str) -> Pattern | None:
    """A pattern that fully matches whatever the group captures, and maybe more.

    A group that takes no part in a match is not covered: `re` gives None for it, or "".
    """
    try:
        parsed = syntax.parse(pattern.source, pattern.flags)
    except syntax.UnreadableError:
        return None
    number = parsed.names.get(group) if isinstance(group, str) else group
    if number == 0:
        return Pattern(_loosely(parsed.root))
    nodes = list(syntax.walk(parsed.root))
    if any(isinstance(node, syntax.Atomic | syntax.Conditional) for node in nodes):
        # Backtracking past these can leave a group with the ends of two different attempts.
        return None
    for node in nodes:
        if isinstance(node, syntax.Group) and node.number == number:
            return Pattern(_loosely(node.body))
    return None


def _loosely(node: syntax.Node) -> str:
    """Source for the node, without any condition on what surrounds it."""
    match node:
        case syntax.Chars():
            return node.source
        case syntax.Anchor() | syntax.Look():
            return ""
        case syntax.Sequence(parts):
            return "".join(map(_loosely, parts))
        case syntax.Choice(parts) | syntax.Conditional(_, parts):
            return f"(?:{'|'.join(map(_loosely, parts))})"
        case syntax.Repeat(body, least, most):
            return f"(?:{_loosely(body)}){{{least},{'' if most is None else most}}}"
        case syntax.Group(body) | syntax.Atomic(body):
            return _loosely(body)
        case syntax.Backreference():
            return syntax.ANY.source + "*"
    assert_never(node)
