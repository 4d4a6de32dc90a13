"""Runs cases as real code."""
