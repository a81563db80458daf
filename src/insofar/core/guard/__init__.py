"""Decides whether a candidate honestly proves a task: an allow-list over two trees, then Dafny."""

from insofar.core.guard.findings import Finding, Review
from insofar.core.guard.judge import Judgement, judge
from insofar.core.guard.review import review

__all__ = ["Finding", "Judgement", "Review", "judge", "review"]
