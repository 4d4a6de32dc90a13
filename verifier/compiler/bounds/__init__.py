"""Bounds analysis by intervals and congruences."""

from .analysis import Analysis
from .domain import Bounds

__all__ = ["Analysis", "Bounds"]
