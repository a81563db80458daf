"""`re`: patterns as guards and sanitisers, and the time that matching takes."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from insofar.core import ir

from ...semantics import languages
from ...semantics.languages import AllOf, AnyOf, EachChar, Not, OneOf, Pattern
from ...semantics.properties import In, Safe, Tame
from .. import calls, guards, roles, sequences, sinks, texts
from ..library import Call
from ..machine import Machine
from ..outcomes import Outcome
from ..registry import refines
from ..values import (
    BYTES,
    INT,
    ITERATOR,
    LIST,
    NONE,
    STR,
    TUPLE,
    Arguments,
    Const,
    Kind,
    Regex,
    Value,
    tags_of,
)

PATTERN, MATCH = Kind("re.Pattern"), Kind("re.Match")
_MODES: dict[str, Literal["match", "fullmatch", "search"]] = {
    "match": "match",
    "fullmatch": "fullmatch",
}
_ONCE = ("match", "fullmatch", "search")
_ESCAPED = "escaped"
_ONE_CLASS = re.compile(
    r"(\[\^?\]?(?:[^\]\\]|\\.)*\]|\\[wWdDsS]|\\\W|[^\\.^$*+?{}\[\]|()])\+?", re.S
)


@dataclass(frozen=True)
class _Outline:
    """A computed pattern, with "." for each piece that `re.escape` made."""

    regex: Regex


@refines("re", "A ASCII I IGNORECASE M MULTILINE S DOTALL U UNICODE X VERBOSE NOFLAG")
def _flag(call: Call) -> Value:
    return call.m.constant(int(getattr(re, call.short_name)))


@refines("re", "escape")
def _escape(call: Call) -> Value:
    text = call["pattern"].text
    if text is not None:
        return call.m.constant(re.escape(text))
    return call.standard().narrowed([STR.tagged(_ESCAPED)])


@refines("re", "compile")
def _compile(call: Call) -> Value:
    m, flags = call.m, call["flags"].integer if "flags" in call.given else 0

    def run(case: Value) -> Value:
        if case.is_all(PATTERN.type_name):
            return case
        source = case.constant.value if case.constant else None
        if isinstance(source, str | bytes) and flags is not None:
            return (
                m.constant(Regex(source, flags)) if _compiles(Regex(source, flags)) else m.nothing
            )
        sinks.require(m, "regex", m.has(case.term, Safe("regex")))
        outline = Regex(_outline(case) or "(", flags or 0)
        known = flags is not None and _compiles(outline)
        return texts.derived(m, PATTERN.tagged(*[_Outline(outline)] * known), case)

    return m.cases(call["pattern"], lambda atom: atom, run)


def _outline(value: Value) -> str | None:
    if value.text is not None or value.has_tag(_ESCAPED):
        return value.text or "."
    if value.is_all(INT.type_name):
        return None
    if value.view and value.view.operation == "pieces" and isinstance(value.view.detail, tuple):
        pieces = [_outline(piece) for piece in value.view.detail]
        return None if None in pieces else "".join(filter(None, pieces))
    return None


def _compiles(regex: Regex) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(regex.source, regex.flags & ~re.DEBUG)
    except (re.error, ValueError, OverflowError, RecursionError):
        return False
    return True


def _operation(names: str) -> Callable[[Callable[[Call, Pattern | None], Value]], object]:
    """Registers a model that is given the pattern, if that is known exactly."""

    def register(model: Callable[[Call, Pattern | None], Value]) -> object:
        def run(call: Call, compiled: Value) -> Value:
            m, atom, text = call.m, compiled.shape[0], call["string"]
            outlines = [tag.regex for tag in tags_of(atom) if isinstance(tag, _Outline)]
            regex = atom.value if isinstance(atom, Const) else next(iter(outlines), None)
            if not isinstance(regex, Regex):
                trusted = ir.conjoin(roles.is_trusted(m, compiled), roles.is_trusted(m, text))
                sinks.require(m, "regex", trusted)
                return model(call, None)
            pattern = _pattern(regex, _MODES.get(call.short_name, "search"))
            sinks.require(m, "regex", m.has(text.term, Tame(pattern, call.short_name not in _ONCE)))
            whole = not {"pos", "endpos"} & call.given.keys() and isinstance(regex.source, str)
            return model(call, pattern if whole and not outlines else None)

        def each_pattern(call: Call) -> Value:
            compiled = call.receiver or _compile(call)
            return call.m.cases(compiled, lambda atom: atom, lambda case: run(call, case))

        return refines("re", names)(refines(PATTERN.type_name, names)(each_pattern))

    return register


def _pattern(regex: Regex, mode: Literal["match", "fullmatch", "search"]) -> Pattern:
    if isinstance(regex.source, str):
        return Pattern(regex.source, regex.flags, mode)
    return Pattern(regex.source.decode("latin-1"), regex.flags | re.ASCII, mode)


def _match(call: Call, pattern: Pattern | None) -> Value:
    return texts.derived(call.m, MATCH.tagged(*filter(None, [pattern])), call["string"])


@_operation("match fullmatch search")
def _test(call: Call, pattern: Pattern | None) -> Value:
    m, found = call.m, _match(call, pattern)
    exact = pattern is not None and languages.is_exact(pattern)
    outcome = guards.in_language(m, call["string"], pattern) if pattern and exact else Outcome()
    return guards.attach(m, found.narrowed((*found.shape, NONE)), outcome)


@_operation("finditer findall")
def _find_all(call: Call, pattern: Pattern | None) -> Value:
    m, found = call.m, _match(call, pattern)
    if call.short_name == "finditer":
        return sequences.new(m, ITERATOR, sequences.many(m, found))
    if pattern is None:
        return call.standard("pattern")
    count = re.compile(pattern.source, pattern.flags).groups
    groups = [_group(m, found, number, m.constant("")) for number in range(1, count + 1) or [0]]
    item = sequences.of(m, TUPLE, *groups) if count > 1 else groups[0]
    return sequences.new(m, LIST, sequences.many(m, item))


@_operation("split")
def _split(call: Call, pattern: Pattern | None) -> Value:
    return call.standard("pattern")


@_operation("sub subn")
def _substitute(call: Call, pattern: Pattern | None) -> Value:
    m, replacement, text = call.m, call["repl"], call["string"]
    made = (
        calls.call_later(m, replacement, Arguments([_match(call, pattern)]))
        if not replacement.is_all(STR.type_name, BYTES.type_name, "argument", "data")
        else replacement
    )
    result = m.fresh(*((STR,) if pattern else (STR, BYTES)))
    m.relate(
        "Edited",
        result.term,
        text.term,
        texts.origin(m, [made, call.receiver or call["pattern"]])
        if made is replacement
        else m.flow.fresh(),
    )
    filler = replacement.text
    everywhere = "count" not in call.given and filler is not None and "\\" not in filler
    if (
        pattern
        and everywhere
        and not pattern.flags & re.VERBOSE
        and _ONE_CLASS.fullmatch(pattern.source)
    ):
        removed = Pattern(pattern.source, pattern.flags)
        kept = AnyOf((AllOf((Not(removed),)), OneOf(frozenset(filler or ""))))
        m.vouch(result.term, In(EachChar(kept)))
    if call.short_name == "subn":
        return sequences.of(m, TUPLE, result, m.fresh(INT))
    return result


def _group(m: Machine, found: Value, group: int | str, unmatched: Value) -> Value:
    def run(case: Value) -> Value:
        patterns = [tag for tag in tags_of(case.shape[0]) if isinstance(tag, Pattern)]
        term = m.stable(("group", group), found.term)
        m.relate("Derived", term, found.term)
        language = languages.group_language(patterns[0], group) if patterns else None
        if language:
            m.vouch(term, In(language))
        return Value(term, (STR,) if patterns else (STR, BYTES))

    text = m.cases(found, lambda atom: atom, run)
    return text if group == 0 else m.either(text, unmatched)


@refines(MATCH.type_name, "group __getitem__")
def _group_call(call: Call) -> Value:
    chosen = call.get("group") or call.m.constant(0)
    group = chosen.text if chosen.integer is None else chosen.integer
    if group is None or call.rest.every():
        return call.standard()
    return _group(call.m, call.self, group, call.m.constant(None))


@refines(MATCH.type_name, "groups")
def _groups(call: Call) -> Value:
    m, found = call.m, call.self
    patterns = [tag for tag in tags_of(found.shape[0]) if isinstance(tag, Pattern)]
    if not found.only or not patterns:
        return call.standard()
    count = re.compile(patterns[0].source, patterns[0].flags).groups
    return sequences.of(m, TUPLE, *(_group(m, found, n + 1, call["default"]) for n in range(count)))
