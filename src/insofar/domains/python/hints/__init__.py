"""Finds the lemma instances, facts and invariants that a proof needs. Dafny judges them all."""

from .annotate import add_hints

__all__ = ["add_hints"]
