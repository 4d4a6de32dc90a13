"""Turns verdicts into text and JSON."""
