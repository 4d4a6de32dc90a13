"""Finds the rule sources under a path, and hands each to its adapter."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..ir.rule import Reading, ReadOptions
from ..ir.source import InputError, Source, path_of, read_source
from ..support.files import files_under
from ..support.registry import adapters
from .language import files as language
from .sources import Listing
from .unit import Unit


class NoRules(InputError):
    """A path holds nothing to read."""


def discover(path: Path | Source, exclude: Sequence[str] = ()) -> list[Unit]:
    """Raises InputError if there is nothing to read."""
    if isinstance(path, Source):
        return [Unit(partial(language.read_rules, path), inputs=None)]
    if os.path.isdir(path):
        files = files_under(path, exclude)
    else:
        # This refuses what is missing or too large.
        read_source(path, errors="replace")
        files = [path]
    found, listing = language.units(files), Listing(path, files)
    for is_greedy in (False, True):
        if not (is_greedy and found and listing.is_one_file):
            listing.taken = {file for unit in found for file in (unit.inputs or ())[:1]}
            asked = [(a.name, a.units) for a in adapters() if a.units and a.is_greedy == is_greedy]
            found += [_from(name, unit) for name, units in asked for unit in units(listing)]
    if not found:
        raise no_rules(path)
    return found


def _from(origin: str, unit: Unit) -> Unit:
    def read(options: ReadOptions) -> Reading:
        found = unit.read(options)
        return replace(found, rules=[replace(rule, origin=origin) for rule in found.rules])

    return Unit(read, unit.inputs, f"{origin} {unit.name}", origin)


def no_rules(path: Path | Source) -> InputError:
    names = ", ".join(adapter.name for adapter in adapters() if adapter.units)
    hint = f"give a .rules file, a folder of them, or the sources of a compiler: {names}"
    return NoRules(f"{path_of(path)}: no rules found", hint=hint)
