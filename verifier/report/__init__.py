"""Turns verdicts into reports."""
