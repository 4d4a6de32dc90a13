"""Regression cases: what one is, its file, where cases come from, and how they are replayed."""
