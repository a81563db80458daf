"""The Python domain."""
