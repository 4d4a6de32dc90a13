"""Readers that turn text into rules."""
