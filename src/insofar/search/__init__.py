"""Untrusted search: it proposes, and the core accepts or not."""
