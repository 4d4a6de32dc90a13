"""Reads llvm selection patterns."""

from collections.abc import Sequence
from pathlib import Path

from verifier.frontends.unit import Unit


def units(files: Sequence[Path]) -> list[Unit]:
    return []
