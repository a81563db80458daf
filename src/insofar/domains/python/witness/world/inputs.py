"""A plan says what each input holds. An input that it leaves out has a harmless default."""

from __future__ import annotations

import ast
import base64
import json
import re
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Literal, TypeAlias

from insofar.domains.python.witness.evaluator.values import GiveUp, Value

# A channel such as "query", a name in it, and then the way down through lists and dicts.
Key: TypeAlias = tuple[str | int, ...]
# What an input can be: any Python value, JSON data, text, bytes, or only its default's kind.
Form: TypeAlias = Literal["any", "data", "str", "bytes", "fixed"]

CALLER_CHANNELS = frozenset({"argument", "argv", "option", "stdin", "environment"})
# These are facts about the machine, not text that anyone wrote.
STATE_CHANNELS = frozenset({"exists", "raises", "session"})
TEXT_KINDS = frozenset({"str", "path", "file"})
_WORDS = ("foo", "bar", "baz", "qux", "corge", "waldo", "plugh", "thud")


@dataclass(frozen=True)
class Choice:
    """`kind` is a plain type's name, "path", "file", "object", "absent" or a library's class.

    Text with no `value` is the input's own word. `codecs` are applied last to first.
    """

    kind: str = "str"
    value: Value = None
    members: tuple[str | int, ...] = ()
    codecs: tuple[str, ...] = ()
    binary: bool = False


Plan: TypeAlias = Mapping[Key, Choice]
TEXT = Choice()
ABSENT = Choice("absent")
LIST = Choice("list", members=(0,))
DICT = Choice("dict", members=("key",))


@dataclass(frozen=True)
class Input:
    """The program gets `value` and may change it. `decoded` is a copy from before encoding."""

    key: Key
    choice: Choice
    value: Value
    decoded: Value
    form: Form
    optional: bool
    word: str
    origin: ast.AST | None

    @property
    def text(self) -> str | None:
        """What it says, before it is encoded."""
        return self.choice.value if self.choice.kind in TEXT_KINDS else None

    @property
    def sent(self) -> Value:
        return self.decoded if isinstance(self.value, list | dict) else self.value

    @property
    def from_caller(self) -> bool:
        return self.key[0] in CALLER_CHANNELS

    def may_be(self, choice: Choice) -> bool:
        if choice.kind == "absent":
            return self.optional
        if self.form == "fixed":
            return choice.kind == self.choice.kind
        if "xml" in choice.codecs:
            return choice.kind == "dict" and (not choice.binary or self.form == "any")
        if self.form == "data" or "json" in choice.codecs:
            plain = choice.kind in ("str", "int", "float", "bool", "list", "dict")
            return plain and (not choice.binary or self.form == "any")
        return self.form == "any" or (choice.kind == "str" and not choice.binary)

    def with_text(self, text: str) -> Choice:
        kind = self.choice.kind if self.choice.kind in TEXT_KINDS else "str"
        return replace(self.choice, kind=kind, value=text, members=())


def snapshot(value: Value) -> Value:
    if type(value) is dict:
        return {key: snapshot(item) for key, item in value.items()}
    return list(map(snapshot, value)) if type(value) is list else value


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def text_of(value: Value) -> str | None:
    if isinstance(value, bytes | bytearray):
        return value.decode("utf-8", "surrogateescape")
    if isinstance(value, PurePosixPath):
        return str(value)
    return str.__str__(value) if isinstance(value, str) else None


def _escape_symbols(spell: Callable[[int], str]) -> Callable[[str], str]:
    return lambda text: re.sub(r"[!-/:-@\[-`{-~]", lambda found: spell(ord(found[0])), text)


def _compress(window: int) -> Callable[[str], str]:
    return lambda text: str(text_of(zlib.compress(to_bytes(text), wbits=window)))


def _write_xml(parts: Value) -> str:
    """`parts` has texts by their path from the root. A last step `@name` is an attribute."""
    from xml.etree import ElementTree

    if not isinstance(parts, dict):
        raise GiveUp("not the parts of a document")
    root = ElementTree.Element("root")
    for path, text in parts.items():
        steps, _, attribute = path.partition("@")
        element = root
        for tag in filter(None, steps.split("/")):
            child = next((each for each in element if each.tag == tag), None)
            element = ElementTree.SubElement(element, tag) if child is None else child
        if attribute:
            element.set(attribute, text)
        else:
            element.text = text
    return ElementTree.tostring(root, encoding="unicode")


# zlib's `wbits` for each format.
WINDOWS = {"zlib": 15, "gzip": 31}
CODECS: dict[str, Callable[[Value], str]] = {
    "json": json.dumps,
    "xml": _write_xml,
    "hex": lambda text: to_bytes(text).hex(),
    "base64": lambda text: base64.b64encode(to_bytes(text)).decode(),
    "base64url": lambda text: base64.urlsafe_b64encode(to_bytes(text)).decode(),
    "url": _escape_symbols(lambda code: f"%{code:02x}"),
    "html": _escape_symbols(lambda code: f"&#{code};"),
    "fullwidth": _escape_symbols(lambda code: chr(code + 0xFEE0)),
    **{name: _compress(window) for name, window in WINDOWS.items()},
}


class Inputs:
    """The inputs that one run has read. `words` is shared, so that all runs agree on it."""

    def __init__(self, plan: Plan, words: dict[Key, str], make: Callable[[Choice], Value]) -> None:
        self.plan = plan
        self.words = words
        self.make = make
        self.read: dict[Key, Input] = {}

    def get(
        self,
        key: Key,
        default: Choice = TEXT,
        form: Form = "str",
        *,
        optional: bool = False,
        shape: str | None = None,
        origin: ast.AST | None = None,
    ) -> Value:
        """None if the input is absent. Gives up if its text could not arrive in that `shape`."""
        if key in self.read:
            return self.read[key].value
        choice = self.plan.get(key, default)
        word = self.word(key) if key[0] not in STATE_CHANNELS else ""
        if choice.kind in TEXT_KINDS and choice.value is None:
            choice = replace(choice, value=word)
        decoded = self.build(key, choice, form, origin)
        value = self.encode(decoded, choice, form)
        read = Input(key, choice, value, snapshot(decoded), form, optional, word, origin)
        if choice != default and not read.may_be(choice):
            raise GiveUp("an input of a kind that cannot arrive")
        if shape and (text := text_of(value)) is not None and not re.fullmatch(shape, text):
            raise GiveUp("an input that cannot arrive")
        self.read[key] = read
        return value

    def word(self, key: Key) -> str:
        turn, index = divmod(len(self.words), len(_WORDS))
        prefix = "".join(chr(ord("f") + int(digit)) for digit in str(turn)) if turn else ""
        return self.words.setdefault(key, _WORDS[index][0] + prefix + _WORDS[index][1:])

    def build(self, key: Key, choice: Choice, form: Form, origin: ast.AST | None) -> Value:
        holds_text = form == "fixed" or "xml" in choice.codecs
        inner: Form = "str" if holds_text else "data" if choice.codecs else form
        parts = {
            name: self.get((*key, name), TEXT, inner, origin=origin) for name in choice.members
        }
        return {
            "list": list(parts.values()),
            "dict": parts,
            "object": SimpleNamespace(**{str(name): part for name, part in parts.items()}),
        }.get(choice.kind, choice.value)

    def encode(self, value: Value, choice: Choice, form: Form) -> Value:
        for codec in reversed(choice.codecs):
            value = CODECS[codec](value)
        if isinstance(value, str) and (choice.binary or form == "bytes"):
            value = to_bytes(value)
        if choice.kind == "path":
            return PurePosixPath(str(text_of(value)))
        if choice.kind == "file" or "." in choice.kind:
            return self.make(replace(choice, value=value))
        return value
