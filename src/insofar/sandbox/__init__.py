"""Runs untrusted programs under bubblewrap. With no bubblewrap, it runs nothing."""

from insofar.sandbox.jail import PYTHON, SandboxError
from insofar.sandbox.run import Limits, Outcome, diagnose, run_sandboxed

__all__ = ["PYTHON", "Limits", "Outcome", "SandboxError", "diagnose", "run_sandboxed"]
