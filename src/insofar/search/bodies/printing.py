"""Terms as Dafny text."""

from __future__ import annotations

from itertools import pairwise

from insofar.search.bodies.terms import SLOT, Term

_OPEN_ENDED, _JUNCTION, _COMPARISON, _CAST, _UNARY, _PRIMARY = 0, 3, 4, 9, 10, 11
_LEVELS = {"<==>": 1, "==>": 2, "<<": 5, ">>": 5, "+": 6, "-": 6, "*": 7, "/": 7, "%": 7}
_LEVELS |= dict.fromkeys("&|^", 8)


def show(term: Term, level: int = _OPEN_ENDED) -> str:
    """In brackets if it binds less tightly than `level`."""
    text, own = _text(term)
    return f"({text})" if own < level else text


def listed(terms: tuple[Term, ...] | list[Term]) -> str:
    return ", ".join(map(show, terms))


def _text(term: Term) -> tuple[str, int]:
    args = term.args
    match term.kind:
        case "name" | "literal":
            return term.value, _UNARY if term.value.startswith("-") else _PRIMARY
        case "and":
            return _conjunction(args), _JUNCTION
        case "or":
            return " || ".join(show(each, _COMPARISON) for each in args), _JUNCTION
        case "not" | "negate":
            return ("!" if term.kind == "not" else "-") + show(args[0], _PRIMARY), _UNARY
        case "binary":
            level = _LEVELS.get(term.value, _COMPARISON)
            left = show(args[0], level if level in (6, 7) else level + 1)
            return f"{left} {term.value} {show(args[1], level + 1)}", level
        case "if":
            return "if {} then {} else {}".format(*map(show, args)), _OPEN_ENDED
        case "call":
            return f"{term.value}({listed(args)})", _PRIMARY
        case "index":
            return f"{show(args[0], _PRIMARY)}[{show(args[1])}]", _PRIMARY
        case "slice":
            return f"{show(args[0], _PRIMARY)}[{show(args[1], 1)}..{show(args[2], 1)}]", _PRIMARY
        case "size":
            return f"|{show(args[0], _CAST)}|", _PRIMARY
        case "display":
            return f"[{listed(args)}]", _PRIMARY
        case "member":
            return f"{show(args[0], _PRIMARY)}.{term.value}", _PRIMARY
        case "forall" | "exists":
            triggers = "".join(f" {_text(each)[0]}" for each in args[1:])
            return f"{term.kind} {_variables(term)}{triggers} :: {show(args[0])}", _OPEN_ENDED
        case "set":
            return f"set {_variables(term)} | {show(args[0], 1)} :: {show(args[1])}", _OPEN_ENDED
    first, *pieces = term.value.split(SLOT)
    text = first + "".join(
        show(each, _PRIMARY if each.args else 0) + piece
        for each, piece in zip(args, pieces, strict=True)
    )
    closed = term.value.endswith((")", "]", "}")) and not term.bound
    return text, _PRIMARY if closed else _OPEN_ENDED


def _variables(term: Term) -> str:
    pairs = zip(term.bound, term.types, strict=True)
    return ", ".join(f"{variable}: {kind}" if kind else variable for variable, kind in pairs)


def _conjunction(parts: tuple[Term, ...]) -> str:
    """`a <= b && b < c` is written as a chain."""
    text = show(parts[0], _COMPARISON)
    for before, part in pairwise(parts):
        rising = before.is_binary("<", "<=") and part.is_binary("<", "<=")
        if rising and before.args[1] == part.args[0]:
            text += f" {part.value} {show(part.args[1], _COMPARISON + 1)}"
        else:
            text += f" && {show(part, _COMPARISON)}"
    return text
