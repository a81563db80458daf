"""Escaping, `Markup`, and Jinja templates. One that is written in the program is read as HTML."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from insofar.core import ir

from ...semantics.readers.base import Mark
from .. import formatting, guards, results, roles, sequences, sinks, texts
from ..machine import Machine
from ..registry import refines
from ..values import MARKUP, NUMBERS, STR, TUPLE, Arguments, Const, Kind, Value, tags_of, type_of
from . import responses

if TYPE_CHECKING:
    from ..library import Call

_ESCAPED = texts.matching("([^&<>\"']|&(amp|lt|gt|quot|#x27|#34|#39);)*")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;"})
_TAG = re.compile(r"(\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\})", re.DOTALL)
_UNESCAPING = re.compile(r"\b(safe|autoescape|xmlattr|urlize|Markup|raw|filter|macro|call)\b")
_SIMPLE = re.compile(r"[-+]?\s*(\w+)\s*(\|\s*(safe|e|escape)\s*)?[-+]?")
_INCLUDING = r"\{%[-+]?\s*(include|extends|import|from)\b"
# A computed file, output by a statement, or branches that leave a script or a tag open.
_UNFOLLOWED = re.compile(
    rf"""{_INCLUDING}(?!\s*("[^"]*"|'[^']*')\s*(-?%\}}|as\b|import\b))|\{{%[-+]?\s*print\b"""
    r"|(?:<(?:script|style)(?:(?!</|\{%).)*|<\w[^>%]*)\{%[-+]?\s*(?:el|end)",
    re.DOTALL | re.IGNORECASE,
)
_ESCAPED_FILES = (".html", ".htm", ".xml", ".xhtml", ".svg")
_FILES = "template files escape what they are given, and use it only where that is enough"
_AUTOESCAPE = "autoescape"


@dataclass(frozen=True)
class _Source:
    """A template's text, or its file's name."""

    text: str
    is_file: bool = False


def escape(m: Machine, value: Value) -> Value:
    def run(case: Value) -> Value:
        if case.is_all(MARKUP.type_name):
            return case
        if case.is_any("instance", "unknown"):
            # It may have an `__html__` of its own.
            return m.fresh(MARKUP)
        if case.text is not None or case.is_all(*NUMBERS):
            text = (
                m.constant(case.text.translate(_ESCAPES)) if case.text else texts.as_text(m, case)
            )
            return _markup(m, text)
        escaped = texts.derived(m, MARKUP, case)
        m.vouch(escaped.term, _ESCAPED)
        return escaped

    return m.cases(value, lambda atom: type_of(atom) == MARKUP.type_name, run)


def _checked_markup(m: Machine, text: Value) -> Value:
    """No template will escape it again."""
    sinks.read(m, text, "html-part")
    return _markup(m, text)


def _markup(m: Machine, text: Value) -> Value:
    return texts.marked(m, MARKUP, text.term) if text.shape else m.nothing


@refines("html", "escape")
def _escape_text(call: Call) -> Value:
    if guards.truth(call.m, call.get("quote") or call.m.constant(True)) == ir.TRUE:
        return call.standard("quote")
    escaped = texts.derived(call.m, STR, call.first())
    call.m.vouch(escaped.term, texts.matching("([^&<>]|&(amp|lt|gt|quot|#x27);)*"))
    return escaped


@refines("markupsafe", "escape")
def _escape(call: Call) -> Value:
    return escape(call.m, call.first())


@refines("markupsafe", "Markup")
def _trust(call: Call) -> Value:
    m = call.m
    text = texts.as_text(m, call.get("object") or m.constant(""))
    call.apply_roles()
    return _with_source(m, text)


def _with_source(m: Machine, text: Value) -> Value:
    made = _markup(m, text)
    return made.narrowed([MARKUP.tagged(_Source(text.text))]) if text.text is not None else made


def _source_of(value: Value) -> _Source | None:
    tags = tags_of(value.only) if value.only else ()
    return next((tag for tag in tags if isinstance(tag, _Source)), None)


def combine(m: Machine, op: ast.operator, left: Value, right: Value) -> Value:
    if isinstance(op, ast.Add):
        return _markup(m, texts.concat(m, [escape(m, left), escape(m, right)]))
    source = _source_of(left)
    if not isinstance(op, ast.Mod) or not source or right.is_any("builtins.dict"):
        return m.refuse("this operator is not modelled for a Markup")
    parts = sequences.parts_of(m, right) if right.is_all(TUPLE) else (right,)
    if parts is None:
        return _checked_markup(m, m.fresh(STR))
    escaped = sequences.of(m, TUPLE, *(escape(m, part) for part in parts))
    return _checked_markup(m, formatting.percent(m, m.constant(source.text), escaped))


def format_escaped(m: Machine, template: Value, arguments: Arguments) -> Value:
    source = _source_of(template)
    escaped = Arguments(
        [escape(m, value) for value in arguments.positional],
        {name: escape(m, value) for name, value in arguments.keywords.items()},
    )
    if arguments.more or arguments.more_keywords:
        return _checked_markup(m, m.fresh(STR))
    return _checked_markup(
        m, formatting.format_call(m, m.constant(source.text) if source else template, escaped)
    )


@refines("django.utils.html", "format_html")
def _format_html(call: Call) -> Value:
    return format_escaped(call.m, call["format_string"], call.rest).narrowed([STR])


@refines("flask", "render_template")
@refines("django.template.loader", "render_to_string")
@refines("django.shortcuts", "render")
def _render_file(call: Call) -> Value:
    m, name = call.m, call.get("template_name") or call.first()
    call.apply_roles()
    _check_choice(m, name)
    names = [atom.value if isinstance(atom, Const) else None for atom in name.shape]
    escaping = "django" in call.entry.name or all(
        str(each).endswith(_ESCAPED_FILES) for each in names
    )
    page = _from_file(m, escaping)
    if call.short_name == "render":
        return responses.new(m, "django.http.HttpResponse", page, call.get("content_type"))
    return page


def _check_choice(m: Machine, name: Value) -> None:
    m.check("template-injection", "the program chooses the template", roles.is_trusted(m, name))


def _from_file(m: Machine, escaping: bool) -> Value:
    if not escaping:
        return m.fresh(STR)
    m.list_assumption(_FILES)
    return texts.marked(m, STR, Mark.SAFE_HTML)


@refines("flask", "render_template_string")
def _render_string(call: Call) -> Value:
    call.apply_roles()
    return _render(call.m, call["source"], call.rest, escaping=True)


@refines("jinja2", "select_autoescape")
def _select(call: Call) -> Value:
    listed = call.get("enabled_extensions")
    parts = sequences.parts_of(call.m, listed) if listed else None
    for_html = not listed or {"html", "htm", "xml"} & {part.text for part in parts or ()} >= {
        "html"
    }
    return (
        call.m.constant(True) if for_html and len(call.given) <= bool(listed) else call.standard()
    )


@refines("jinja2", "Environment Template Environment.from_string Environment.get_template")
def _make(call: Call) -> Value:
    m, made = call.m, call.standard()
    on = (
        call.receiver.has_tag(_AUTOESCAPE)
        if call.receiver
        else guards.truth(m, call["autoescape"]) == ir.TRUE
    )
    if name := call.get("name"):
        _check_choice(m, name)
    tags: list[object] = [_AUTOESCAPE] * on
    text = call["source"].text if call.get("source") else call["name"].text
    if text is not None:
        tags.append(_Source(text, is_file=call.short_name == "get_template"))
    return made.narrowed([Kind(type_of(made.shape[0])).tagged(*tags)])


@refines("jinja2.Template", "render")
def _render_template(call: Call) -> Value:
    m, context = call.m, call.rest
    call.apply_roles()
    source, escaping = _source_of(call.self), call.self.has_tag(_AUTOESCAPE)
    if source is None:
        return results.make(call)
    if source.is_file:
        return _from_file(m, escaping and source.text.endswith(".html"))
    if context.positional or context.more:
        context = Arguments(more_keywords=lambda: m.fresh(STR, MARKUP))
    return _render(m, m.constant(source.text), context, escaping=escaping)


def _render(m: Machine, source: Value, context: Arguments, *, escaping: bool) -> Value:
    view = source.view
    pieces = view.detail if view and view.operation == "pieces" else (source,)
    assert isinstance(pieces, tuple)
    known = "\0".join(piece.text or "" for piece in pieces)
    tags = " ".join(_TAG.findall(known))
    if "__" in tags or "attr" in tags.replace("xmlattr", ""):
        return m.refuse("a template that reaches into Python's objects is not modelled")
    rebinding = re.search(r"\{%", tags) is not None
    plain = escaping and not _UNESCAPING.search(" ".join(re.findall(r"\{%.*?%\}", tags, re.DOTALL)))
    if _UNFOLLOWED.search(known):
        return m.refuse("this template's statements are not modelled")
    output = []
    for piece in pieces:
        if piece.text is None:
            # Computed text of the program's own may hold tags that cannot be seen here.
            output.append(piece if _is_free_of_tags(m, piece) else m.fresh(STR))
            continue
        for index, chunk in enumerate(_TAG.split(piece.text)):
            if index % 2 == 0:
                output.append(m.fresh(STR) if re.search(r"\{[{%#]", chunk) else m.constant(chunk))
            elif re.match(_INCLUDING, chunk):
                output.append(_from_file(m, escaping))
            elif chunk.startswith("{{"):
                output.append(_expression(m, chunk[2:-2], None if rebinding else context, plain))
    return texts.concat(m, output)


def _is_free_of_tags(m: Machine, piece: Value) -> bool:
    """Text that was escaped or is a number is not the program's own."""
    return (
        piece.view is not None
        and piece.view.operation == "text"
        and piece.view.base.is_all(MARKUP.type_name, *NUMBERS)
    )


def _expression(m: Machine, text: str, context: Arguments | None, escaping: bool) -> Value:
    simple = _SIMPLE.fullmatch(text)
    value = m.fresh(STR)
    if simple and context and simple[1] in context.keywords:
        value = context.keywords[simple[1]]
    elif re.fullmatch(r"\s*url_for\([^|()]*\)\s*", text) and "_external" not in text:
        return texts.marked(m, STR, Mark.LOCAL_URL)
    filtered = simple is not None and simple[3] in ("e", "escape")
    if filtered or (escaping and not _UNESCAPING.search(text) and "tojson" not in text):
        return escape(m, value)
    return texts.as_text(m, value)
