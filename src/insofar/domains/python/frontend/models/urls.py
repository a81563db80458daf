"""URLs. A guard on a URL's parts is about the very text that was parsed."""

from __future__ import annotations

import re
import string
from collections.abc import Sequence
from typing import TYPE_CHECKING

from insofar.core import ir

from ...semantics.properties import KNOWN_HOST, Safe
from .. import guards, texts
from ..machine import Machine
from ..outcomes import Outcome
from ..registry import refines
from ..values import NONE, OUTSIDE, STR, Atom, Value, View

if TYPE_CHECKING:
    from ..library import Call

_HOST = re.compile(r"\.?[\w-]+(\.[\w-]+)*(:\d+)?", re.ASCII)
# `urlsplit` drops these wherever they are.
_DROPPED = r"[\t\r\n]*"


@refines("urllib.parse", "urlparse urlsplit")
def _parse(call: Call) -> Value:
    result = call.standard()
    return Value(
        result.term, result.shape, View("url", call["url"]) if len(call.given) == 1 else None
    )


@refines("urllib.parse.ParseResult", "scheme netloc hostname")
@refines("urllib.parse.SplitResult", "scheme netloc hostname")
def _part(call: Call) -> Value:
    result, view = call.standard(), call.self.view
    return Value(result.term, result.shape, view and View(call.short_name, view.base))


@refines("urllib.parse", "quote quote_plus")
def _quote(call: Call) -> Value:
    kept = call["safe"].text if "safe" in call.given else None
    if kept is None:
        return call.standard()
    call.apply_roles("safe")
    quoted = texts.derived(call.m, STR, call.first())
    extra = kept + "+" * (call.short_name == "quote_plus")
    letters = texts.character_class(string.ascii_letters + string.digits + "_.~-" + extra)
    call.m.vouch(quoted.term, texts.matching(f"({letters}|%[0-9A-F][0-9A-F])*"))
    return quoted


@refines("ipaddress", "ip_address IPv4Address IPv6Address")
def _address(call: Call) -> Value:
    text = call["address"]
    if text.is_all(STR.type_name, *OUTSIDE, NONE.type_name):
        # It raises on any other text. The scope after "%" may hold almost anything.
        spelling = "[0-9.]+" if call.short_name == "IPv4Address" else "[0-9A-Fa-f:.]+(%[^%/]+)?"
        call.m.vouch(text.term, texts.matching(f"{spelling}|True|False"))
    return call.standard()


def among(m: Machine, value: Value, words: Sequence[str]) -> Outcome:
    """The test of whether a part of a URL is one of these."""
    view = value.view
    if view and view.operation == "lower":
        return among(m, view.base, words)
    if view and view.operation == "scheme" and all(word.isalpha() for word in words):
        spelled = "|".join(_DROPPED.join(word) for word in words)
        start = texts.matching(rf"[\0- ]*(?ai:{spelled}){_DROPPED}:.*")
        return Outcome(m.has(view.base.term, start))
    if (
        not view
        or view.operation not in ("netloc", "hostname")
        or not all(map(_HOST.fullmatch, words))
    ):
        return Outcome()
    facts = [m.has(view.base.term, KNOWN_HOST)]
    if view.operation == "netloc":
        facts.append(m.has(view.base.term, texts.matching(r"[^/]*/[\t\r\n]*/[^\\/?#]*([/?#].*)?")))
    return Outcome(ir.conjoin(*facts))


def suffix_test(m: Machine, value: Value, words: Sequence[str], atoms: Sequence[Atom]) -> Outcome:
    """`host.endswith(".example.com")` admits the subdomains, and only a leading dot does."""
    domains = (
        words and len(words) == len(atoms) and all(w[:1] == "." and "." in w[1:] for w in words)
    )
    view = value.view
    if not domains or not view or view.operation not in ("netloc", "hostname"):
        return Outcome()
    return Outcome(m.has(view.base.term, KNOWN_HOST))


@refines("django.utils.http", "url_has_allowed_host_and_scheme")
def _django_test(call: Call) -> Value:
    m = call.m
    m.list_assumption("the hosts given to `url_has_allowed_host_and_scheme` are the site's own")
    return guards.flag(m, Outcome(m.has(call["url"].term, Safe("redirect"))))
