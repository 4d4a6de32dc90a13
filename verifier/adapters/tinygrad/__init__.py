"""Reads tinygrad's rules, by running their functions on symbolic constants and bounds."""

from functools import partial

from ...ir.rule import Reading, ReadOptions
from ...ir.source import InputError
from ...readers.sources import Listing
from ...readers.unit import Unit
from ...support.registry import Adapter
from ...support.toolchains import python_compiler
from .checkout import Checkout, checkouts


def units(files: Listing) -> list[Unit]:
    return [
        Unit(partial(_read, each), each.inputs(), f"{files.is_one_file} {files.key(each.asked)}")
        for each in checkouts(files.files, files.is_one_file)
    ]


def _read(checkout: Checkout, options: ReadOptions) -> Reading:
    if not options.run_python:
        raise InputError(
            f"{checkout.package}: reading tinygrad means importing it, which runs its code",
            hint="if you trust it, give --run-python or set `run-python = true`; or else --exclude it",
        )
    from .reader import read

    return read(checkout, options)


TOOLCHAIN = python_compiler("tinygrad", "tinygrad", "tinygrad")
ADAPTER = Adapter(
    "tinygrad",
    units,
    suffixes=(".py",),
    parts={
        "driver": f"{__name__}.driver:TinygradDriver",
        "test writer": f"{__name__}.regression_test:write_tests",
        "vocabulary": f"{__name__}.vocabulary:vocabulary",
    },
    toolchains=(TOOLCHAIN,),
    reproducer=("reproducer.py", "python reproducer.py"),
)
