"""Compares a compiled kernel with its source, for one arbitrary thread of a launch."""
