"""Extracting one member of a tar archive after the program has checked it."""

from __future__ import annotations

from insofar.core import ir

from ...semantics.properties import Safe
from .. import attributes, calls, guards, results
from ..library import Call
from ..registry import refines
from ..values import PATH, STR, Arguments, Value
from . import paths

_MEMBER = "tarfile.TarInfo"


@refines("tarfile.TarFile", "extract")
def _extract(call: Call) -> Value:
    m, member = call.m, call["member"]
    if "filter" in call.given or not member.is_all(_MEMBER):
        return call.standard()
    call.apply_roles("filter")

    def is_a(kind: str) -> ir.Term:
        return guards.truth(m, calls.call_method(m, member, f"is{kind}", Arguments()))

    # A link would let a later member with a harmless name be written anywhere.
    no_link = ir.conjoin(ir.negate(is_a("sym")), ir.negate(is_a("lnk")))
    plain = ir.disjoin(is_a("file"), is_a("reg"), is_a("dir"), no_link)
    pieces = [call.get("path") or m.constant("."), attributes.get(m, member, "name")]
    targets = (paths.join(m, pieces, kind) for kind in (STR, PATH))
    inside = ir.disjoin(*(m.has(target.term, Safe("path")) for target in targets))
    message = "the member is no link, and stays in the folder"
    m.check("archive-extraction", message, ir.conjoin(plain, inside))
    return results.make(call)
