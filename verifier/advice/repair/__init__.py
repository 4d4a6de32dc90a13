"""Proposes the weakest short precondition that it can find which makes a refuted rule right."""

from verifier.advice.repair.proposal import Repair
from verifier.advice.repair.search import repair

__all__ = ["Repair", "repair"]
