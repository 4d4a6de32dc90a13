"""Xtensa assembly, as llc prints it."""

from .functions import returned, stored
from .syntax import read_functions

__all__ = ["read_functions", "returned", "stored"]
