"""Derivations that end the search: from a literal's text, or from what guards say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from insofar.core import ir

from ..semantics import facts
from ..semantics.facts import Premise
from ..semantics.languages import EachChar, OneOf, Pattern
from ..semantics.properties import EMPTY_SEQUENCE, UNBOUND, AtMost, Each, In, Listed, Plain, Safe
from ..semantics.readers.base import Mark
from .goals import Confined, Derivation, Describe, EachOf, Flow, Goal, Has, Outcome, property_of

if TYPE_CHECKING:
    from .search import Place, Search

HOST_PATHS = "host paths"
# What a part of a text is first thought to be made of, narrowest first.
_ALPHABETS = tuple(map(Pattern, ("[0-9]", "[0-9A-Za-z]", r"\w", r"[\w.-]", "[^<>\"']", "[^/]")))


def from_literal(search: Search, term: ir.Int, goal: Goal) -> Derivation | None:
    literal = search.vocabulary.literal_of(term)
    if literal is None:
        return None
    outcome: Outcome = frozenset()
    if isinstance(goal, Flow) and literal == EMPTY_SEQUENCE:
        outcome = goal.context.states
    elif isinstance(goal, Flow) and literal.text and goal.context.separator is None:
        end = facts.after_text(goal.context, literal.text)
        outcome = end.states if end else outcome
    elif isinstance(goal, Describe) and literal.text and literal != UNBOUND:
        outcome = frozenset({OneOf(frozenset(map(str, literal.text)))})
    wanted = property_of(goal, outcome)
    if not facts.literal_has(literal, wanted):
        return None
    quoting = isinstance(goal, Flow) and goal.context.reader not in ("path", "argv", "argv-options")
    assumed = [HOST_PATHS] * (quoting and Mark.HOST_PATH in (literal.text or ()))
    fact = search.facts.literal(term, wanted)
    return Derivation(term, outcome, [fact], assumptions=frozenset(assumed))


def as_any_text(search: Search, known: Derivation, goal: Goal) -> Derivation | None:
    """A shorter way to what is `known`, if any text at all leads the reader no further."""
    if not isinstance(goal, Flow) or goal.context.separator is not None:
        return None
    end = facts.after_premises(goal.context, [])
    if end is None or not end.states <= known.outcome:
        return None
    fact = search.facts.implication(known.subject, [], property_of(goal, end.states))
    return Derivation(known.subject, end.states, [fact], any_text=True)


def from_properties(
    search: Search, term: ir.Term, goal: Goal, atoms: Sequence[tuple[ir.Apply, bool]], place: Place
) -> Derivation | None:
    premises = [
        (search.vocabulary.property_of(atom.arguments[1]), holds)
        for atom, holds in atoms
        if atom.name == "Is"
    ]
    if isinstance(goal, Has | Confined) and (property_of(goal, frozenset()), True) in premises:
        return Derivation(term)
    relations = [atom for atom, holds in atoms if holds and atom.name in ("Spelled", "Cut")]
    if not isinstance(goal, Describe) or not relations:
        found = _conclude(search, term, goal, premises, [])
        if found or not relations or isinstance(goal, EachOf):
            return found
    parts = [part for atom in relations for part in _spelling(search, atom, place)]
    premises += [(prop, True) for prop, _ in parts]
    return _conclude(search, term, goal, premises, [part for _, part in parts])


def _conclude(
    search: Search, term: ir.Term, goal: Goal, premises: list[Premise], parts: list[Derivation]
) -> Derivation | None:
    used: list[Premise] = [
        (prop, holds) for prop, holds in premises if isinstance(prop, In | Listed)
    ]
    outcome: Outcome = frozenset()
    match goal:
        case Flow(context) if context.separator is None:
            end = facts.after_premises(context, used)
            if end is None:
                return None
            outcome = end.states
        case Describe():
            outcome = frozenset({facts.language_of(used)})
        case Has(AtMost(limit)):
            bounds = [prop for prop, holds in premises if holds and isinstance(prop, AtMost)]
            shortest = min(bounds, key=lambda bound: bound.length, default=None)
            used = [(shortest, True)] if shortest and shortest.length <= limit else used
        case Confined():
            used += [(prop, True) for prop, holds in premises if holds and isinstance(prop, Plain)]
        case Has(Safe() | Each()) | EachOf():
            return None
    wanted = property_of(goal, outcome)
    if not facts.entails(used, wanted):
        return None
    return Derivation(term, outcome, [search.facts.implication(term, used, wanted)], parts)


def _spelling(search: Search, atom: ir.Apply, place: Place) -> Iterator[tuple[In, Derivation]]:
    """What the characters of the atom's subject are known to be."""
    term, source = atom.arguments
    sites = place.goal.index.atoms[term][atom]
    if atom.name == "Spelled":
        each = search.derive(source, EachOf(Describe()), place)
        if each and each.sure:
            letters = property_of(Describe(), each.outcome)
            assert isinstance(letters, In)
            fact = search.facts.spelling(term, source, letters.language)
            yield (
                In(EachChar(letters.language)),
                Derivation(term, steps=[fact], parts=[each], sites=sites),
            )
        return
    for alphabet in _ALPHABETS:
        whole = search.derive(source, Has(In(EachChar(alphabet))), place)
        if whole and whole.sure:
            fact = search.facts.cutting(term, source, alphabet)
            yield In(EachChar(alphabet)), Derivation(term, steps=[fact], parts=[whole], sites=sites)
            return
