"""What the search can ask of a value, and the answers that it gives."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TypeAlias, cast

from insofar.core import ir

from ..semantics.languages import AnyOf, Language
from ..semantics.properties import Context, Each, In, Property, Reads, Safe
from .index import Site

Outcome: TypeAlias = frozenset[Hashable]


@dataclass(frozen=True)
class Flow:
    """Where does it lead a reader from here? The outcome is a set of states."""

    context: Context


@dataclass(frozen=True)
class Has:
    property: Property


@dataclass(frozen=True)
class Confined:
    """Is it safe for the reader because of a guard, whatever its text?"""

    reader: str


@dataclass(frozen=True)
class Describe:
    """What can its text be? The outcome is a set of languages."""


@dataclass(frozen=True)
class EachOf:
    inner: Goal


Goal: TypeAlias = Flow | Has | Confined | Describe | EachOf


def property_of(goal: Goal, outcome: Outcome) -> Property:
    match goal:
        case Flow(context):
            return Reads(context, replace(context, states=outcome))
        case Has(prop):
            return prop
        case Confined(reader):
            return Safe(reader)
        case EachOf(inner):
            return Each(property_of(inner, outcome))
    return In(AnyOf(tuple(sorted(cast(Iterable[Language], outcome), key=str))))


def nesting(goal: Goal) -> int:
    return 1 + nesting(goal.inner) if isinstance(goal, EachOf) else 0


@dataclass(eq=False)
class Derivation:
    """Hints that show a property of `subject`.

    They go before `sites` or, with none, wherever the user of this derivation puts its own.
    One that is not `sure` covers only some paths, in the hope that the others cannot be taken.
    """

    subject: ir.Term
    outcome: Outcome = frozenset()
    steps: list[ir.Assume | ir.Call] = field(default_factory=list)
    parts: list[Derivation] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    sure: bool = True
    assumptions: frozenset[str] = frozenset()
    # A loop's variable or a cell that must keep this property.
    invariant: tuple[Site | str, Property] | None = None
    # Whether it holds however the subject was made.
    any_text: bool = False

    def __post_init__(self) -> None:
        self.sure &= all(part.sure for part in self.parts)
        self.assumptions = self.assumptions.union(*(part.assumptions for part in self.parts))
