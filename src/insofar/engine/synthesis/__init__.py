"""The parts of `synthesize` that run compiled code: the user's tests, and the timing."""

from insofar.sandbox import diagnose as diagnose_sandbox

__all__ = ["diagnose_sandbox"]
