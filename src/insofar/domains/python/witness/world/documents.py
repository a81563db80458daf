"""XML that is parsed from an input. Each part that is missing suggests a fuller document."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from insofar.domains.python.semantics import tables
from insofar.domains.python.witness.evaluator.values import Event, GiveUp, Model, Simulated, Value
from insofar.domains.python.witness.world.inputs import text_of
from insofar.domains.python.witness.world.library import Thing
from insofar.domains.python.witness.world.registry import FUNCTIONS, under

if TYPE_CHECKING:
    from insofar.domains.python.witness.world.state import World

_NAME = r"[A-Za-z_][\w.-]*"
_PLAIN_PATH = re.compile(rf"(?:\.//?)?({_NAME}(?:/{_NAME})*)")
_CHANGING = frozenset({"set", "append", "extend", "insert", "remove", "clear", "replace"})


class Element(Thing):
    """`place` is its path from the root of `document`."""

    def __init__(self, like: Thing, document: str, real: Value, place: str) -> None:
        super().__init__(like.world, like.kind, live=False, made_from=like.made_from)
        self.document = document
        self.real = real
        self.place = place

    def below(self, path: str) -> str:
        return f"{self.place}/{path}".strip("/")

    def seek(self, path: str, found: Value) -> Value:
        if found is None or found == []:
            self.world.machine.events.append(Event("xml", (self.document, self.below(path))))
        return found

    def children(self, path: str, found: list[Value]) -> list[Value]:
        self.world.machine.budget.spend(len(found))
        return [Element(self, self.document, e, self.below(path)) for e in self.seek(path, found)]

    def search(self, method: str, path: Value, *rest: Value, **named: Value) -> Value:
        by_tables = self.protocol(method, path, *rest, **named)
        plain = _PLAIN_PATH.fullmatch(path) if isinstance(path, str) else None
        if not plain or (method != "findtext" and (rest or named)):
            return by_tables
        real = list(self.real.iter(path)) if method == "iter" else self.real.findall(path)
        found = self.children(plain[1], real)
        if method == "findtext":
            return self.real.findtext(path, *rest, **named)
        if method == "find":
            return found[0] if found else None
        return found if method == "findall" else iter(found)

    def get(self, key: Value, default: Value = None) -> Value:
        value = self.seek(f"@{key}", self.real.get(key)) if isinstance(key, str) else self.refuse()
        return default if value is None else value

    def attribute(self, name: str) -> Value:
        match name:
            case "find" | "findall" | "findtext" | "iterfind":
                return Model(self.search, name)
            case "iter":
                return Model(lambda tag: self.search(name, tag))
            case "text":
                return self.seek("", self.real.text)
            case "tag":
                return self.real.tag
            case "get":
                return Model(self.get)
            case "attrib":
                return _Attributes(self)
        return self.refuse() if name in _CHANGING else super().attribute(name)

    def assign(self, _name: str, _value: Value) -> None:
        self.refuse()

    def __iter__(self) -> Iterator[Value]:
        return iter(self.children("item", list(self.real)))


class _Attributes(Simulated):
    def __init__(self, element: Element) -> None:
        self.element = element

    def attribute(self, name: str) -> Value:
        return Model(self.element.get) if name == "get" else self.refuse()

    def __getitem__(self, key: Value) -> Value:
        if key not in self:
            raise KeyError(key)
        return self.element.get(key)

    def __contains__(self, key: Value) -> bool:
        return self.element.get(key) is not None


def _parse(name: str, world: World, text: Value, *given: Value, **named: Value) -> Value:
    from xml.etree import ElementTree

    root = world.library.call(tables.lookup(name), None, [text, *given], named)
    document = text_of(text)
    # Parsers differ over declarations, comments and entities, and the last can be made to explode.
    is_plain = isinstance(root, Thing) and document is not None and not re.search("<[!?]", document)
    if not (is_plain and world.may_hold_input([text])):
        return root
    world.machine.budget.weigh(text)
    try:
        return Element(root, str(document), ElementTree.fromstring(text), "")
    except (ElementTree.ParseError, ValueError):
        world.machine.events.append(Event("xml", (document, None)))
        raise GiveUp("not XML") from None


FUNCTIONS.update(
    {
        name: partial(_parse, name)
        for module in ("xml.etree.ElementTree", "defusedxml.ElementTree", "lxml.etree")
        for name in under(module, "fromstring XML")
    }
)
