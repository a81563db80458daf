"""Translates Python to the IR. Trusted."""
