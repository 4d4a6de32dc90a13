"""The adapters: those in `adapters/`, and those that other packages give through an entry point."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from pkgutil import iter_modules, resolve_name
from typing import Any, Literal, NamedTuple

from ..ir.source import InputError
from . import shipped
from .toolchains import Toolchain

# Our own compiler, where one is named.
OURS = "ruleproof"
ENTRY_POINTS = "ruleproof.adapters"
# Each is defined where it is used: `advice.spelling.Spelling`, `replay.trials.compiler.Compiler`,
# `replay.export.TestWriter`, `advice.repair.cpp.Patcher`, a function from the stages under test to a
# `fuzz` `Vocabulary`, and `fuzz.checks.functions.Functions`. `verification.kernels` calls the last.
Part = Literal["spelling", "patcher", "driver", "test writer", "vocabulary", "functions", "kernel reader"]


class ProgramOption(NamedTuple):
    """An option of the command line that chooses one of a compiler's programs."""

    flag: str
    help: str
    metavar: str = "PROGRAM"


@dataclass(frozen=True, eq=False)
class Adapter:
    # As `--as` and the origin of a rule or a case spell it.
    name: str
    # From a `readers.sources.Listing` to the `Unit`s in it. None if it only drives a compiler.
    units: Callable[[Any], Sequence[Any]] | None
    # Those of the files that it reads, besides C++. `--since` takes them from the earlier commit.
    suffixes: tuple[str, ...] = ()
    # `module:name`, which is imported on first use.
    parts: Mapping[Part, str] = field(default_factory=dict)
    # For `doctor`. The first is the compiler itself.
    toolchains: tuple[Toolchain, ...] = ()
    reads_with: ProgramOption | None = None
    runs_with: ProgramOption | None = None
    # Whether it takes any C++ that looks like its rules. It is then asked after the others.
    is_greedy: bool = False
    why_no_driver: str = "its adapter cannot run the compiler"
    # As `--against` spells it, if that is not `name`.
    compiler: str = ""
    # For `bug-report`: what a file of its `test writer` is called, and the command that runs it there.
    reproducer: tuple[str, str] = ("reproducer.txt", "")
    # For `validate`: the suffix of the files whose functions it reads, and the targets whose code it does.
    function_suffix: str = ""
    validated_targets: tuple[str, ...] = ()

    def part(self, part: Part) -> Any:
        return resolve_name(self.parts[part])


@cache
def shipped_adapters() -> tuple[Adapter, ...]:
    packages = iter_modules([str(shipped.CODE / "adapters")])
    return tuple(import_module(f"..adapters.{package.name}", __package__).ADAPTER for package in packages)


@cache
def _installed() -> list[tuple[metadata.EntryPoint, Adapter]]:
    """One that does not load is an error, since its rules would go unseen."""
    found = []
    names = {adapter.name for adapter in shipped_adapters()}
    for entry in sorted(metadata.entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        try:
            if not isinstance(adapter := entry.load(), Adapter):
                raise TypeError("it is not an Adapter")
            if adapter.name in names:
                raise ValueError(f"another adapter is called {adapter.name}")
        except Exception as error:
            message = f"the adapter {entry.value} does not load: {error}"
            raise InputError(message, hint="mend or uninstall its package") from None
        names.add(adapter.name)
        found.append((entry, adapter))
    return found


def adapters() -> list[Adapter]:
    return [*shipped_adapters(), *(adapter for _, adapter in _installed())]


def adapter_named(name: str) -> Adapter:
    return {adapter.name: adapter for adapter in adapters()}[name]


def compiler_names() -> dict[str, str]:
    """From what `--against` takes to the adapter's name."""
    return {a.compiler or a.name: a.name for a in adapters() if "driver" in a.parts and a.units}


def names_with(part: Part) -> list[str]:
    return [adapter.name for adapter in adapters() if part in adapter.parts]


def outside_code() -> list[Path]:
    """The package or the module of each installed adapter. Verdicts depend on them as they do on ours."""
    tops = [sys.modules[entry.module.partition(".")[0]] for entry, _ in _installed()]
    return [Path(place) for top in tops for place in getattr(top, "__path__", None) or [str(top.__file__)]]
