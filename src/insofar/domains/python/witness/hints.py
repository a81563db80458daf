"""Learns from what a run did with its inputs how to change them so that it goes another way."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeAlias

from insofar.domains.python.semantics import tables
from insofar.domains.python.witness.evaluator import regexes
from insofar.domains.python.witness.evaluator.values import Event, GiveUp, Value
from insofar.domains.python.witness.world.inputs import (
    ABSENT,
    CODECS,
    DICT,
    LIST,
    TEXT,
    Choice,
    Input,
    Key,
    text_of,
)
from insofar.domains.python.witness.world.library import BLOCK, Name
from insofar.domains.python.witness.world.state import World

Change: TypeAlias = dict[Key, Choice]

_MAX_OPTIONS = 12
_NUMBER = Choice("int", 1)
_DECODERS = {
    "fromhex": "hex",
    "unhexlify": "hex",
    "b64decode": "base64",
    "standard_b64decode": "base64",
    "decodebytes": "base64",
    "urlsafe_b64decode": "base64url",
}
# What these decode is also valid undecoded, so they only matter once there is a payload.
_UNESCAPERS = {
    "unquote": "url",
    "unquote_plus": "url",
    "unescape": "html",
    "normalize": "fullwidth",
}
_SAMPLES = {
    "int": "1",
    "float": "1",
    "isdigit": "1",
    "isnumeric": "1",
    "isdecimal": "1",
    "literal_eval": "1",
    "ip_address": "192.0.2.1",
    "IPv4Address": "192.0.2.1",
    "UUID": "0" * 32,
    "fromisoformat": "2030-01-02",
    "strptime": "2030-01-02",
    "urlparse": "https://example.com/{}",
    "urlsplit": "https://example.com/{}",
}
_KINDS_BY_METHOD = (
    (Choice(binary=True), dir(bytes)),
    (TEXT, dir(str)),
    (DICT, dir(dict)),
    (LIST, dir(list)),
    (Choice("file"), ("read", "readline", "readlines", "write")),
    (Choice("sqlite3.Connection"), ("cursor", "commit", "execute")),
    (Choice("sqlite3.Cursor"), ("executemany", "fetchone", "fetchall")),
    (Choice("logging.Logger"), ("debug", "info", "warning", "error")),
    (Choice("socket.socket"), ("recv", "sendall")),
    (Choice("lxml.etree._Element"), ("xpath",)),
    (Choice("ldap.ldapobject.LDAPObject"), ("search_s",)),
    (Choice("ldap3.Connection"), ("search",)),
    (Choice("paramiko.SSHClient"), ("exec_command",)),
)
_KINDS_BY_TYPE = {
    str: TEXT,
    bytes: Choice(binary=True),
    int: _NUMBER,
    list: LIST,
    dict: DICT,
    PurePosixPath: Choice("path"),
}


class Hints:
    def __init__(self, world: World) -> None:
        self.events = world.machine.events
        self.inputs = list(world.inputs.read.values())
        self.texts = [each for each in self.inputs if each.text is not None]
        self.marker = world.project.marker

    def from_events(self, events: Iterable[Event]) -> Iterator[Change]:
        for event in events:
            lessons: list[tuple[Input, Choice | Change]] = []
            # An operand may be anything, even a value that refuses to be looked at.
            with suppress(GiveUp, TypeError, ValueError):
                lessons += self.learn(event)
            for target, choice in lessons:
                if isinstance(choice, dict):
                    yield choice
                elif target.may_be(choice) and choice != target.choice:
                    yield {target.key: choice}

    def flips(self) -> Iterator[Change]:
        """Changes that need no reason."""
        for each in self.inputs:
            if each.choice.kind == "bool":
                yield {each.key: Choice("bool", not each.value)}
            elif each.choice.kind == "absent":
                yield {each.key: TEXT}
            elif each.choice == DICT:
                yield {each.key: Choice("dict")}
            elif each.choice.kind == "list" and len(each.choice.members) == 1:
                yield {each.key: replace(each.choice, members=(0, 1))}

    def encodings(self) -> Iterator[Change]:
        for event in self.events:
            if codec := _UNESCAPERS.get(event.name.rpartition(".")[2]):
                for each in self.texts:
                    if any(
                        str(each.text) in (text_of(operand) or "") for operand in event.operands
                    ):
                        yield {each.key: replace(each.choice, codecs=(*each.choice.codecs, codec))}

    def prefixes(self) -> Iterator[str]:
        """Texts that something was tested to start with, or to hold."""
        for name, operands, _ in self.events:
            if name.endswith((".startswith", ".commonprefix")) or name == "contains":
                yield from (text for each in operands for text in _texts(each) if "/" in text[1:])

    def holding(self, value: Value) -> list[Input]:
        """The inputs that this value is. Text may have changed its type on the way."""
        text, is_data = text_of(value), type(value) in (dict, list)
        return [
            each
            for each in self.inputs
            if (each.value is value and not isinstance(value, bool | None))
            or (text is not None and each.text == text)
            or (is_data and each.decoded == value)
        ]

    def learn(self, event: Event) -> Iterator[tuple[Input, Choice | Change]]:
        name, operands, result = event
        short = name.rpartition(".")[2]
        match short, operands:
            case "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "compare_digest", (left, right):
                yield from self.towards(left, right)
                yield from self.towards(right, left)
            case "contains", (needle, haystack):
                yield from self.into(needle, haystack)
            case "get" | "item" | "pop", (dict() as haystack, needle, *_):
                yield from self.into(needle, haystack)
            case "item", (container, index):
                yield from self.indexed(container, index)
            case "unpack", (container, size):
                yield from self.resized(container, size)
            case "startswith" | "endswith", (subject, wanted, *_):
                for affix in _texts(wanted):
                    yield from self.affixed(subject, affix, short == "startswith")
            case "split" | "rsplit" | "partition" | "replace" | "find", (subject, str(part), *_):
                yield from self.into(part, subject)
            case "is_", (value, None):
                yield from ((each, ABSENT) for each in self.holding(value))
            case "test", (value,):
                for each in self.holding(value):
                    yield each, ABSENT if each.optional else each.with_text("")
                    if each.choice.kind == "dict" and not value:
                        yield each, replace(each.choice, members=DICT.members)
            case "attribute", (value, attribute):
                yield from ((each, _having(each, attribute)) for each in self.holding(value))
            case "iterate", (value,):
                yield from ((each, _become(each, LIST)) for each in self.holding(value))
            case "xml", (document, path):
                yield from self.documented(document, path)
            case "isinstance", (value, kind) if kind in _KINDS_BY_TYPE and not result:
                yield from (
                    (each, _become(each, _KINDS_BY_TYPE[kind])) for each in self.holding(value)
                )
            case "parse_qs" | "parse_qsl", (query, *_):
                yield from self.queried(query, result)
            case "block", (value,):
                for each in self.holding(value):
                    binary = each.choice.binary or isinstance(value, str)
                    yield each, Choice("str", str(each.text).ljust(BLOCK, "0"), binary=binary)
            case "getattr", (owner, attribute):
                for member in _members(owner):
                    yield from self.towards(attribute, member)
            case "match" | "fullmatch" | "search" | "findall", (pattern, subject, *_) if not result:
                yield from self.matching(pattern, subject)
            case _:
                yield from self.converted(short, event)

    def queried(self, query: Value, fields: Value) -> Iterator[tuple[Input, Choice]]:
        """Adds to a query string the fields that were looked for in it."""
        for name, operands, _ in self.events:
            if name in ("dict.get", "item") and operands[0] is fields:
                wanted = operands[1]
            elif name == "contains" and operands[1] is fields:
                wanted = operands[0]
            else:
                continue
            for each in self.texts if isinstance(wanted, str) and wanted not in fields else ():
                glue = "&" if query else "?" * ("/" in str(each.text))
                text = str(each.text).replace(each.word, "x")
                yield each, each.with_text(f"{text}{glue}{wanted}={each.word}")

    def documented(self, document: str, path: str | None) -> Iterator[tuple[Input, Choice]]:
        """Makes a text into an XML document, or adds a part to one."""
        for each in self.inputs:
            choice = each.choice
            if path is None and each.text == document:
                yield each, Choice("dict", codecs=(*choice.codecs, "xml"), binary=choice.binary)
            elif path is not None and choice.codecs[-1:] == ("xml",):
                is_new = path not in choice.members and CODECS["xml"](each.decoded) == document
                yield each, replace(choice, members=choice.members + (path,) * is_new)

    def converted(self, short: str, event: Event) -> Iterator[tuple[Input, Choice]]:
        for operand in event.operands:
            if short in _SAMPLES and (text := text_of(operand)) and "://" not in text:
                yield from self.towards(operand, _SAMPLES[short].format(text))
            for each in self.holding(operand):
                codecs = each.choice.codecs
                if short in _DECODERS:
                    yield each, replace(each.choice, codecs=(*codecs, _DECODERS[short]))
                elif short == "decompress":
                    codec = event.name.partition(".")[0]
                    binary = each.choice.binary or (each.form == "any" and not codecs)
                    yield each, replace(each.choice, codecs=(*codecs, codec), binary=binary)
                elif event.name == "json.loads":
                    for kind in (Choice("dict"), LIST):
                        yield (
                            each,
                            replace(kind, codecs=(*codecs, "json"), binary=each.choice.binary),
                        )
                elif event.result is None and short not in _SAMPLES:
                    for kind in (Choice(binary=True), _NUMBER, LIST, Choice("path"), TEXT):
                        yield each, _become(each, kind)

    def towards(self, actual: Value, wanted: Value) -> Iterator[tuple[Input, Choice]]:
        """Changes that may make `actual` equal to `wanted`, or take it just past."""
        if isinstance(wanted, int | float) and not isinstance(wanted, bool):
            yield from self.counted(actual, wanted)
        old, new = text_of(actual), text_of(wanted)
        if old is None or new is None or old == new:
            return
        for each in self.texts:
            text = str(each.text)
            at = text.lower().rfind(old.lower())
            if at >= 0:
                yield each, each.with_text(text[:at] + new + text[at + len(old) :])
            elif text and text in old:
                before, _, after = old.partition(text)
                if new.startswith(before) and new.endswith(after):
                    yield each, each.with_text(new[len(before) : len(new) - len(after)])

    def counted(self, actual: Value, wanted: float) -> Iterator[tuple[Input, Choice]]:
        for number in (wanted, wanted + 1, wanted - 1):
            for each in self.inputs:
                if each.value is actual and each.choice.kind != "bool":
                    yield each, _become(each, Choice(type(number).__name__, number))
                elif type(actual) in (int, float) and each.text == f"{actual:.0f}":
                    yield each, each.with_text(str(number))
            for event in self.events:
                if event.name == "builtins.len" and event.result is actual:
                    yield from self.resized(event.operands[0], int(number))

    def resized(self, container: Value, size: int) -> Iterator[tuple[Input, Choice]]:
        if not 0 <= size <= (256 if isinstance(container, str) else 16):
            return
        holders = [each.key for each in self.holding(container)]
        for each in self.inputs:
            is_tail = each.key == ("argv", "sys.argv") and isinstance(container, list)
            if each.value is container and each.text is not None:
                yield each, each.with_text(each.text.ljust(size, "a")[:size])
            if each.key in holders or (is_tail and container[-1:] == each.value[-1:]):
                extra = len(container) - len(each.value) if is_tail else 0
                yield each, replace(_become(each, LIST), members=tuple(range(size - extra)))
        for name, operands, result in self.events:
            if result is container and name.endswith("split") and size > len(container):
                separator = text_of(operands[1]) if len(operands) > 1 else " "
                padding = f"{separator or ' '}x" * (size - len(container))
                yield from self.towards(operands[0], f"{text_of(operands[0])}{padding}")

    def indexed(self, container: Value, index: Value) -> Iterator[tuple[Input, Choice]]:
        if isinstance(index, int):
            yield from self.resized(container, index + 1 if index >= 0 else -index)
        elif isinstance(index, str):
            for each in self.holding(container):
                yield each, replace(_become(each, DICT), members=(index,))

    def into(self, needle: Value, haystack: Value) -> Iterator[tuple[Input, Choice | Change]]:
        part, whole = text_of(needle), text_of(haystack)
        if part is not None and whole is not None:
            if part not in whole:
                for wanted in (f"{whole}{part}x", part + whole, whole + part):
                    yield from self.towards(haystack, wanted)
                yield from self.affixed(haystack, part, at_start=False)
                yield from self.indexed(haystack, needle)
                # In a list, `in` looks at whole items, and a client may send one for a text.
                sent = (each for each in self.holding(haystack) if each.key[0] == "json")
                yield from ((each, _become(each, LIST)) for each in sent)
            return
        for each in self.holding(haystack) if part is not None else ():
            members = each.choice.members
            if each.choice.kind == "dict" and part not in members:
                yield each, replace(each.choice, members=(*members, str(part)))
            elif each.choice.kind == "list" and part not in haystack:
                longer = replace(each.choice, members=(*members, len(members)))
                yield each, {each.key: longer, (*each.key, len(members)): Choice("str", part)}
        if isinstance(haystack, set | frozenset):
            haystack = sorted(each for each in haystack if isinstance(each, str))
        if isinstance(haystack, Sequence | dict) or type(haystack).__name__ == "dict_keys":
            for option, _ in zip(haystack, range(_MAX_OPTIONS), strict=False):
                yield from self.towards(needle, option)

    def affixed(self, subject: Value, affix: str, at_start: bool) -> Iterator[tuple[Input, Choice]]:
        whole = text_of(subject) or ""
        if whole.startswith(affix) if at_start else whole.endswith(affix):
            return
        for each in self.texts:
            if each.text and each.text in whole:
                if at_start and "://" in affix and "://" in each.text:
                    rest = each.text.partition("://")[2]
                    yield from (
                        (each, each.with_text(affix + glue + rest)) for glue in (".", "@", "")
                    )
                yield each, each.with_text(affix + each.text if at_start else each.text + affix)
        yield from self.towards(subject, affix + whole if at_start else whole + affix)

    def matching(self, pattern: Value, subject: Value) -> Iterator[tuple[Input, Choice]]:
        flags = pattern.flags if isinstance(pattern, re.Pattern) else 0
        source, text = text_of(getattr(pattern, "pattern", pattern)), text_of(subject)
        if source is None or text is None:
            return
        *filled, shortest = [*regexes.members(source, flags, text)] or [text]
        around = (shortest + text, text + shortest) if self.marker in text else (shortest,)
        for wanted in (*filled, *around):
            yield from self.towards(subject, wanted)


def _texts(value: Value) -> list[str]:
    items = value if isinstance(value, tuple | list) else [value]
    return [text for text in map(text_of, items[:_MAX_OPTIONS]) if text]


def _become(target: Input, kind: Choice) -> Choice:
    """Another kind of value in the same encoding. Text keeps what it says."""
    is_text = kind.kind in ("str", "path", "file")
    value = target.text if is_text else kind.value
    binary = kind.binary or (target.choice.binary and bool(target.choice.codecs))
    return replace(kind, value=value, codecs=target.choice.codecs, binary=binary)


def _having(target: Input, attribute: str) -> Choice:
    if target.choice.kind == "object":
        return replace(target.choice, members=(*target.choice.members, attribute))
    kinds = [kind for kind, names in _KINDS_BY_METHOD if attribute in names]
    if target.text is None and TEXT in kinds:
        return _become(target, TEXT)
    if not kinds and tables.member("pathlib.Path", attribute) and attribute != "name":
        kinds = [Choice("path")]
    different = [kind for kind in kinds if not (kind.binary and target.choice.binary)]
    return _become(target, different[0] if different else Choice("object", members=(attribute,)))


def _members(owner: Value) -> list[str]:
    """The attributes that a computed name might choose. A library's sinks come first."""
    if isinstance(owner, Name):
        entries = tables.entries(owner.name.partition(".")[0])
        sinks = [each.name for each in entries if each.roles and not each.special]
        names = [each.rpartition(".") for each in sinks]
        return [name for module, _, name in names if module == owner.name][:_MAX_OPTIONS]
    return [name for name in vars(type(owner)) if not name.startswith("_")][:_MAX_OPTIONS]
