"""Bounds analysis by intervals and congruences."""

from verifier.compiler.bounds.analysis import Analysis
from verifier.compiler.bounds.domain import Bounds

__all__ = ["Analysis", "Bounds"]
