"""Halide's intervals, alignments and known bits, and what the simplifier's visitors tell of their results."""
