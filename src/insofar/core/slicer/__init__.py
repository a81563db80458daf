"""Cuts a program down to what its checks depend on.

A slice has every run of the original and maybe more, so what is proved of it holds of the original.
"""

from insofar.core.slicer.program import slice_program

__all__ = ["slice_program"]
