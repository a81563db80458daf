"""Runs Dafny on small inputs, so that the search can throw out false guesses without a solver.

It only interprets: nothing leaves its own data. It is approximate, and proves nothing.
"""
