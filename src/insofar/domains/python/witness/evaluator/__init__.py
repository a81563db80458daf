"""Evaluates Python syntax trees on concrete values, with no effect on the machine."""
