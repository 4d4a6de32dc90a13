"""Turns rules into verdicts."""
