"""Writes a case as a standalone test, in the style of the compiler that it is meant for."""
