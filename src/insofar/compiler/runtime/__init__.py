"""Definitions that are copied into a compiled module when it uses them."""
