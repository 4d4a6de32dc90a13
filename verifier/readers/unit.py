"""What a front end makes of the files that it recognises."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..ir.rule import Reading, ReadOptions


class Unit(NamedTuple):
    """Rules that are read together."""

    read: Callable[[ReadOptions], Reading]
    # Every file that `read` depends on. While they stay the same, it is not called again.
    # None if that cannot be known without reading.
    inputs: tuple[Path, ...] | None
    # Tells apart units that have the same inputs.
    name: str = ""
    # The adapter that found it, if one did.
    origin: str = ""
