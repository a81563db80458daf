"""Ways to meet a goal by meeting another goal for the same value."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from insofar.core import ir

from ..semantics import facts
from ..semantics.properties import (
    CHOSEN,
    INERT,
    INHERITABLE,
    TRUSTED,
    AtMost,
    Context,
    Reads,
    Safe,
    Tame,
)
from .goals import Confined, Derivation, EachOf, Flow, Goal, Has, property_of

if TYPE_CHECKING:
    from .search import Place, Search

CHOSEN_WHOLE = {"path": "chosen paths", "fetch": "chosen URLs"}


def first(search: Search, term: ir.Term, goal: Goal, place: Place) -> Iterator[Derivation | None]:
    """Those to try before looking at how the value was made."""
    match goal:
        case Flow(context) if not context.states:
            fact = search.facts.implication(term, [], property_of(goal, frozenset()))
            yield Derivation(term, steps=[fact])
        case Has(Safe(reader)):
            flow = Flow(facts.start(reader))
            yield _accepted(search, search.derive(term, flow, place), flow, reader)
        case Has(Tame() as tame):
            limit = facts.tame_length(tame)
            if limit is None:
                yield Derivation(term, steps=[search.facts.implication(term, [], tame)])
            for other in (Has(TRUSTED), Has(AtMost(limit or 0))):
                known = search.derive(term, other, place)
                yield known and search.convert(known, other, tame)


def last(search: Search, term: ir.Term, goal: Goal, place: Place) -> Iterator[Derivation | None]:
    match goal:
        case Flow(context) if context.separator is None:
            # A literal that the reader refuses must not get by as unknown text.
            if isinstance(term, ir.Var):
                yield from _as_a_whole(search, term, context, place)
        case Flow(context):
            yield _any_number(search, term, context, place)
        case Has(Safe("code") as safe):
            known = search.derive(term, Has(INERT), place)
            yield known and search.convert(known, Has(INERT), safe)
        case Has(Safe(reader)):
            flow = Flow(facts.start(reader))
            for known in _as_a_whole(search, term, flow.context, place):
                yield _accepted(search, known, flow, reader)
        case Has(prop) if prop in (CHOSEN, INHERITABLE):
            known = search.derive(term, Has(TRUSTED), place)
            yield known and search.convert(known, Has(TRUSTED), prop)
        case EachOf(Has(prop)) if prop in (TRUSTED, CHOSEN):
            known = search.derive(term, Has(prop), place)
            yield known and search.convert(known, Has(prop), property_of(goal, frozenset()))
        case EachOf(Flow(context)) if context.separator is None:
            for whole in (TRUSTED, CHOSEN):
                end = facts.after_premises(context, [(whole, True)])
                known = search.derive(term, Has(whole), place) if end else None
                if end and known:
                    wanted = property_of(goal, end.states)
                    found = search.convert(known, Has(whole), wanted, end.states)
                    yield _noting_choice(found, whole == CHOSEN, context)


def _accepted(
    search: Search, known: Derivation | None, flow: Flow, reader: str
) -> Derivation | None:
    if not known or not facts.accepted(replace(flow.context, states=known.outcome), reader):
        return None
    return search.convert(known, flow, Safe(reader))


def _as_a_whole(
    search: Search, term: ir.Term, context: Context, place: Place
) -> Iterator[Derivation | None]:
    """The value is read as one mark."""
    ways: list[Goal] = [Has(CHOSEN), Confined(context.reader)]
    # A guard makes the assumption about the caller needless.
    guarded = any(atom.name == "Inside" for atom in place.goal.index.atoms.get(term, ()))
    for whole in (Has(TRUSTED), *(reversed(ways) if guarded else ways)):
        prop = property_of(whole, frozenset())
        if isinstance(whole, Confined) and context.reader not in facts.CONFINING_READERS:
            continue
        end = facts.after_premises(context, [(prop, True)])
        if end is None:
            continue
        ask = search.from_atoms if isinstance(whole, Confined) else search.derive
        if known := ask(term, whole, place):
            found = search.convert(known, whole, Reads(context, end), end.states)
            yield _noting_choice(found, prop == CHOSEN, context)


def _noting_choice(found: Derivation, chosen: bool, context: Context) -> Derivation:
    if chosen and context.reader in CHOSEN_WHOLE:
        found.assumptions |= {CHOSEN_WHOLE[context.reader]}
    return found


def _any_number(search: Search, term: ir.Term, context: Context, place: Place) -> Derivation | None:
    """A sequence of which only what holds of each element is known."""
    assert context.separator is not None
    reached = context
    while True:
        start = facts.before_element(reached)
        each = start and search.derive(term, EachOf(Flow(start)), place)
        if not start or not each:
            return None
        inner = Reads(start, replace(start, states=each.outcome))
        further = facts.listing(inner.end, context.separator, started=True).states
        if further <= reached.states:
            break
        reached = replace(reached, states=reached.states | further)
    outer = Reads(context, reached)
    properties = tuple(map(search.vocabulary.property, (outer, inner)))
    steps: list[ir.Assume | ir.Call] = [
        search.facts.repeats(outer, inner),
        ir.Call("EachLists", (term, *properties)),
    ]
    return Derivation(term, reached.states, steps, [each])
