from collections.abc import Sequence
from pathlib import Path

from verifier.frontends.unit import Unit
from verifier.ir.source import Source


def units(files: Sequence[Path]) -> list[Unit]:
    return []


def units_by_content(source: Source) -> list[Unit]:
    return []
