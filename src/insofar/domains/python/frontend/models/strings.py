"""The methods of `str` that test text, or that keep something known of it."""

from __future__ import annotations

import re
import string
from collections.abc import Callable
from functools import partial

from insofar.core import ir

from ...semantics.languages import CHAR_TESTS, CharTest, Language, Pattern
from ...semantics.properties import In
from ...semantics.readers.base import Mark
from .. import classes, formatting, guards, heap, mappings, sequences, sinks, subscripts, texts
from ..library import Call
from ..outcomes import Outcome, exactly
from ..registry import refines
from ..values import (
    BYTES,
    INT,
    LIST,
    MARKUP,
    NUMBERS,
    OUTSIDE,
    SET,
    STR,
    TUPLE,
    Arguments,
    Const,
    Obj,
    Value,
    View,
)
from . import paths, templates, urls

_STR = STR.type_name
# ASCII reads the same in these, and nothing else turns into ASCII.
_TRANSPARENT_ENCODINGS = frozenset({"utf8", "ascii", "latin1"})
_MAX_FOLDED = 10_000


def folded(model: Callable[[Call], Value]) -> Callable[[Call], Value]:
    """Works a method out at once when the text and the arguments are constants."""

    def fold(call: Call) -> Value:
        constants = [value.constant for value in (call.self, *call.given.values())]
        if not all(constants) or len(str(call.self.text)) > _MAX_FOLDED or call.self.text is None:
            return model(call)
        names = list(call.given)
        values = [constant.value for constant in constants if constant]
        positional = call.entry.parameters.posonlyargs if call.entry.parameters else []
        given = dict(zip(names, values[1:], strict=True))
        ordered = [given.pop(each.arg) for each in positional if each.arg in given]
        try:
            result = getattr(call.self.text, call.short_name)(*ordered, **given)
        except (TypeError, ValueError):
            return call.m.nothing
        if isinstance(result, list):
            return sequences.of(call.m, LIST, *map(call.m.constant, result))
        return call.m.constant(result)

    return fold


def _viewed(value: Value, view: View | None) -> Value:
    return Value(value.term, value.shape, view, value.parts)


@refines(_STR, " ".join(CHAR_TESTS))
@refines(BYTES.type_name, "isalnum isalpha isdigit isascii")
def _test_characters(call: Call) -> Value:
    outcome = guards.in_language(call.m, call.self, CharTest(call.short_name))
    return guards.flag(
        call.m, Outcome(outcome.if_true) if call.self.is_any(BYTES.type_name) else outcome
    )


@refines(_STR, "startswith endswith")
def _test_affix(call: Call) -> Value:
    m, text, affix = call.m, call.self, call["affix"]
    if len(call.given) > 1:
        return call.standard()
    parts = sequences.parts_of(m, affix) if affix.is_all(TUPLE) else (affix,)
    atoms = [atom for part in parts or () for atom in part.shape]
    words = [
        atom.value for atom in atoms if isinstance(atom, Const) and isinstance(atom.value, str)
    ]
    starts = call.short_name == "startswith"
    outcome = (
        paths.prefix_test(m, text, affix) if starts else urls.suffix_test(m, text, words, atoms)
    )
    if words and len(words) == len(atoms):
        options = "|".join(map(re.escape, words))
        language: Language = (
            Pattern(options, 0, "match") if starts else guards.searching(rf"(?:{options})\Z")
        )
        tested = guards.in_language(m, text, language)
        outcome &= tested if len(words) == len(parts or ()) else Outcome(tested.if_true)
    return guards.flag(m, outcome)


@refines(BYTES.type_name, "startswith endswith")
def _test_bytes_affix(call: Call) -> Value:
    return call.m.nothing if call["affix"].is_all(_STR) else call.standard()


@refines(_STR, "strip lstrip rstrip")
@folded
def _strip(call: Call) -> Value:
    result, characters = call.standard(), call["chars"]
    call.m.relate("Cut", result.term, call.self.term)
    if not characters.constant:
        return result
    side = {"strip": "both", "lstrip": "left", "rstrip": "right"}[call.short_name]
    edge = texts.character_class(characters.text) if characters.text else r"\s"
    ends = {"both": rf"\A{edge}|{edge}\Z", "left": rf"\A{edge}", "right": rf"{edge}\Z"}[side]
    if characters.text != "":
        call.m.assume(ir.negate(call.m.has(result.term, In(guards.searching(ends)))), result.term)
    return _viewed(result, View("strip", call.self, (characters.text, side)))


@refines(_STR, "lower upper")
@folded
def _change_case(call: Call) -> Value:
    return _viewed(call.standard(), View(call.short_name, call.self))


@refines(_STR, "replace")
@folded
def _replace(call: Call) -> Value:
    m, old, new = call.m, call["old"].text, call["new"].text
    if call.self.text is not None and old and "count" not in call.given:
        first, *others = map(m.constant, call.self.text.split(old))
        return texts.concat(
            m, [first, *(each for other in others for each in (call["new"], other))]
        )
    result = call.standard()
    if old and new and "<" in new:
        # The program's markup goes between pieces of the text.
        piece = m.fresh(STR)
        m.relate("Cut", piece.term, call.self.term)
        m.relate("Joined", result.term, sequences.many(m, piece).term, call["new"].term)
    if old is None or new is None or len(old) != 1 or "count" in call.given:
        return result
    # What each character has become, through a chain of replacements.
    table: dict[str, str] = {}
    view: View | None = View("replace", call.self, (old, new))
    while view and view.operation == "replace" and isinstance(view.detail, tuple):
        earlier, replacement = view.detail
        table[earlier] = "".join(table.get(letter, letter) for letter in replacement)
        view = view.base.view
    kept = texts.character_class(table).replace("[", "[^", 1)
    options = "|".join([kept, *(re.escape(text) for text in sorted(set(table.values())) if text)])
    m.vouch(result.term, texts.matching(f"(?:{options})*"))
    return _viewed(result, View("replace", call.self, (old, new)))


@refines(_STR, "split rsplit")
@folded
def _split(call: Call) -> Value:
    m, separator = call.m, call["sep"]
    piece = m.fresh(STR)
    m.relate("Edited", piece.term, call.self.term, texts.origin(m, call.given.values()))
    m.relate("Cut", piece.term, call.self.term)
    whole = separator.constant and "maxsplit" not in call.given
    if whole and len(separator.text or " ") == 1:
        free = f"[^{re.escape(separator.text)}]*" if separator.text else r"\S+"
        m.vouch(piece.term, texts.matching(free))
    result = sequences.new(m, LIST, sequences.many(m, piece))
    steady = whole and separator.text and not sequences.may_change(m, result)
    return _viewed(result, View("split", call.self, separator.text) if steady else None)


@refines(_STR, "join")
@refines(BYTES.type_name, "join")
def _join(call: Call) -> Value:
    m, items = call.m, call.first()
    kind = BYTES if call.self.is_all(BYTES.type_name) else STR
    if call.self.is_any(MARKUP.type_name):
        return call.refuse("of a Markup")
    parts = None if items.is_any(SET) else sequences.parts_of(m, items)
    if parts is not None and all(part.is_all(kind.type_name, *OUTSIDE) for part in parts):
        return texts.concat(m, [each for part in parts for each in (call.self, part)][1:], kind)
    return sinks.joined(m, sequences.contents(m, items), call.self.term, kind)


@refines(_STR, "format format_map")
def _format(call: Call) -> Value:
    m, arguments = call.m, call.rest
    if mapping := call.get("mapping"):
        keys = [m.exactly(key) for key in mappings.fixed_keys(m, mapping) or ()]
        known = {str(key.text): subscripts.get(m, mapping, key) for key in keys}
        arguments = Arguments(
            [], known, more_keywords=lambda: subscripts.get(m, mapping, m.fresh(STR))
        )
    if call.self.is_any(MARKUP.type_name):
        return templates.format_escaped(m, call.self, arguments)
    return formatting.format_call(m, call.self, arguments)


@refines(_STR, "encode")
@refines(BYTES.type_name, "decode")
def _recode(call: Call) -> Value:
    m, encoding, errors = call.m, call.get("encoding"), call.get("errors")
    name = re.sub("[-_]", "", (encoding.text or "?").lower()) if encoding else "utf8"
    result = call.standard()
    if name in _TRANSPARENT_ENCODINGS and (errors is None or errors.text == "strict"):
        m.relate("Like", result.term, call.self.term)
    return result


@refines("builtins", "str")
def _str(call: Call) -> Value:
    if len(call.given) > 1:
        return call.standard()
    return texts.as_text(call.m, call.get("object") or call.m.constant(""))


@refines("builtins", "format")
def _format_one(call: Call) -> Value:
    return formatting.field(call.m, call["value"], None, call.get("format_spec"))


@refines("builtins", "repr")
def _repr(call: Call) -> Value:
    return formatting.field(call.m, call["obj"], "r", None)


@refines("builtins", "bool")
def _bool(call: Call) -> Value:
    return guards.flag(call.m, exactly(guards.truth(call.m, call["x"])))


@refines("builtins", "len")
def _length(call: Call) -> Value:
    m, value = call.m, call["obj"]
    classes.run_hooks(m, value, "__len__")
    return _viewed(texts.derived(m, INT, value), View("length", value))


@refines("builtins", "int float")
def _number(call: Call) -> Value:
    m, source = call.m, call["x"]
    if source.is_all(_STR, "builtins.NoneType", *OUTSIDE, *NUMBERS) and "base" not in call.given:
        # It raises on any other text.
        words = "|(?i:inf|infinity|nan)" * (call.short_name == "float")
        digits = rf"[\d_.]+([eE][-+]?[\d_]+)?|True|False{words}"
        m.vouch(source.term, texts.matching(rf"\s*[-+]?({digits})\s*"))
    return call.standard()


@refines("string", "Template")
def _template(call: Call) -> Value:
    return heap.record(call.m, "string.Template", text=call.first())


@refines("string.Template", "substitute safe_substitute")
def _substitute(call: Call) -> Value:
    m, obj = call.m, call.self.only
    source = heap.get_slot(m, obj, "text").text if isinstance(obj, Obj) else None
    if source is None or call.rest.more_keywords:
        return m.fresh(STR)
    pieces, end = [], 0
    for found in string.Template.pattern.finditer(source):
        name = found["named"] or found["braced"]
        value = m.constant("$")
        if name:
            mapping = m.either(*call.given.values(), *call.rest.positional)
            looked_up = m.flow.maybe(partial(subscripts.get, m, mapping, m.constant(name)))
            left = [m.constant(found[0])] * (call.short_name == "safe_substitute")
            value = call.rest.keywords.get(name) or m.either(looked_up or m.nothing, *left)
        pieces += [m.constant(source[end : found.start()]), texts.as_text(m, value)]
        end = found.end()
    return texts.concat(m, [*pieces, m.constant(source[end:])])


@refines("shlex", "quote")
def _quote(call: Call) -> Value:
    return _quoted(call, call["s"])


@refines("shlex", "join")
def _quote_each(call: Call) -> Value:
    m = call.m
    seam = m.marks(Mark.QUOTE_CLOSE, " ", Mark.QUOTE_OPEN)
    return _quoted(call, sinks.joined(m, sequences.contents(m, call.first()), seam))


def _quoted(call: Call, text: Value) -> Value:
    return texts.marked(call.m, STR, Mark.QUOTE_OPEN, text.term, Mark.QUOTE_CLOSE)


@refines("shlex", "split")
def _words(call: Call) -> Value:
    result = call.standard()
    return _viewed(result, View("shell words", call.first()) if len(call.given) == 1 else None)
