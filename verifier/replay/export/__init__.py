"""Writes a case as a standalone test, in the style of the compiler that it is meant for."""

from collections.abc import Callable

# From a case, and the program that the user chose if any, to the text. Raises Unsupported.
TestWriter = Callable[..., str]
