"""Puts a model's hints back into the user's own text, whose comments it may have dropped."""

from __future__ import annotations

from insofar.core.syntax import DafnySyntaxError, Node, Token, parse, tokenize


def restore_layout(task: str, candidate: str) -> str:
    """The candidate's tokens in the task's layout, or else the candidate as it is."""
    remaining = iter(candidate.split("\n"))
    if all(line in remaining for line in task.rstrip().split("\n")):
        return candidate
    try:
        pairs = _align(parse(task), parse(candidate))
        if pairs is None:
            return candidate
        restored = _merge(task, candidate, pairs)
        return restored if _words(restored) == _words(candidate) else candidate
    except (DafnySyntaxError, RecursionError):
        return candidate


def _align(old: Node | Token, new: Node | Token) -> list[tuple[Token, Token]] | None:
    """Each token of `old` with its twin, if `new` only adds to it."""
    if isinstance(old, Token):
        return [(old, new)] if isinstance(new, Token) and old.text == new.text else None
    if isinstance(new, Token) or (old.kind, old.value) != (new.kind, new.value):
        return None
    pairs = []
    offered = iter(new.parts)
    for part in old.parts:
        for other in offered:
            if (found := _align(part, other)) is not None:
                pairs += found
                break
        else:
            return None
    return pairs


def _merge(task: str, candidate: str, pairs: list[tuple[Token, Token]]) -> str:
    newline = "\r\n" if "\r\n" in task else "\n"
    tokens = iter(tokenize(candidate))
    ends = (tokenize(task)[-1], tokenize(candidate)[-1])
    pieces, old_end, new_end = [], 0, 0
    for old, new in [*(pair for pair in pairs if pair[0].text), ends]:
        added = []
        for token in tokens:
            if token.start == new.start:
                break
            added.append(token)
        gap = task[old_end : old.start]
        if added:
            before = candidate[new_end : added[0].start]
            hint = candidate[added[0].start : added[-1].end]
            line_end, broken, rest = gap.partition(newline)
            if not old_end:
                gap = hint + newline * 2 + gap
            elif broken:
                indent = before[len(before.rstrip(" \t")) :]
                blank = newline if newline * 2 in before else ""
                gap = line_end + newline + blank + indent + hint + newline + rest
            else:
                gap = gap.rstrip() + before + hint + candidate[added[-1].end : new.start]
        pieces += [gap, old.text]
        old_end, new_end = old.end, new.end
    return "".join(pieces)


def _words(text: str) -> list[str]:
    return [token.text for token in tokenize(text)]
