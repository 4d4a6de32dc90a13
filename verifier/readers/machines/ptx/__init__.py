"""Reads PTX into expressions, through the `def`s of `use ptx`."""

from .functions import read_functions, returned

__all__ = ["read_functions", "returned"]
