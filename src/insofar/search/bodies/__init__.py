"""Derives method bodies, and their proofs, from the shape of a specification."""

from insofar.search.bodies.derive import Derivation, derive
from insofar.search.bodies.reading import Routine, Specification
from insofar.search.bodies.trials import UnresolvedError

__all__ = ["Derivation", "Routine", "Specification", "UnresolvedError", "derive"]
