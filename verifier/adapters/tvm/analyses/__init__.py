"""Reads `ConstIntBoundAnalyzer` and `ModularSetAnalyzer`."""
