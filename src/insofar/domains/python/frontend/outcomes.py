"""What a test says, either way that it comes out."""

from __future__ import annotations

from dataclasses import dataclass

from insofar.core import ir


@dataclass(frozen=True)
class Outcome:
    """What holds if a test comes out true, and what holds if it comes out false."""

    if_true: ir.Term = ir.TRUE
    if_false: ir.Term = ir.TRUE

    def __invert__(self) -> Outcome:
        return Outcome(self.if_false, self.if_true)

    def __and__(self, other: Outcome) -> Outcome:
        """Two accounts of the same test."""
        return Outcome(
            ir.conjoin(self.if_true, other.if_true), ir.conjoin(self.if_false, other.if_false)
        )


def exactly(condition: ir.Term) -> Outcome:
    return Outcome(condition, ir.negate(condition))
