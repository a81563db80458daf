"""Measures insofar beside bandit. See docs/benchmarks.md."""
