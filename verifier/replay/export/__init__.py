"""Writes cases as one standalone test file, in the style of the compiler that it is meant for."""

from collections.abc import Callable

# From cases by id, and the program that the user chose if any, to the text. Raises Unsupported.
TestWriter = Callable[..., str]
