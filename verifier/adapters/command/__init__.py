"""Drives any compiler, as a program that answers in lines of JSON."""

from ...support.registry import Adapter, ProgramOption

ADAPTER = Adapter(
    "command",
    None,
    parts={"driver": f"{__name__}.driver:Command", "vocabulary": f"{__name__}.driver:vocabulary"},
    runs_with=ProgramOption(
        "--compiler", "Test the compiler behind this command, which answers in JSON.", "COMMAND"
    ),
)
