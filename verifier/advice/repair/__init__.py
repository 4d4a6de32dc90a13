"""Proposes the weakest short precondition that it can find which makes a refuted rule right."""

from .proposal import Repair
from .search import repair

__all__ = ["Repair", "repair"]
