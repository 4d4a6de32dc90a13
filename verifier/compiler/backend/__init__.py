"""Lowers an expression, selects instructions for it, and prints a kernel."""
