"""Runs llvm-tblgen on a target."""

import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...ir.source import InputError, Place, Source
from ...support.processes import ExecutionError, ProgramFailed, run_program
from .checkout import LAYOUT_HINT, TargetFolder
from .programs import OLDEST_TBLGEN, TBLGEN, llvm_release

Records = Mapping[str, Any]

_TIME_LIMIT_SECONDS = 600
_ERROR = re.compile(r"^(.+?):(\d+):(\d+): error: (.*)", re.MULTILINE)


def find_tblgen(given: str | None) -> str:
    if given is None:
        return TBLGEN.require()
    program = shutil.which(given)
    if program is None or (llvm_release(program) or 0) < OLDEST_TBLGEN:
        problem = f"is not {TBLGEN.name}" if program else "no such program"
        raise InputError(f"--tblgen {given}: {problem}", hint=f"install {TBLGEN.package}")
    return program


def dump_records(program: str, target: TargetFolder, sources: Mapping[str, Source]) -> Records:
    """tblgen reads copies of the sources, since it refuses a byte order mark."""
    with TemporaryDirectory() as folder:
        for name, source in sources.items():
            copy = Path(folder, name).resolve()
            if copy.is_relative_to(Path(folder).resolve()):
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(source.text, encoding="utf-8")
        includes = [f"-I{path}" for path in (".", *map(Path.resolve, target.search_path))]
        command = [str(Path(program).absolute()), "--dump-json", *includes, target.target.root_file]
        try:
            records: Records = json.loads(
                run_program(command, _TIME_LIMIT_SECONDS, Path(folder), name=program)
            )
        except ProgramFailed as error:
            raise _failure(program, error, sources) from None
        except ExecutionError as error:
            raise InputError(str(error)) from None
        except ValueError:
            raise InputError(f"{program} wrote no JSON", hint=f"install {TBLGEN.package}") from None
    return records


def _failure(program: str, run: ProgramFailed, sources: Mapping[str, Source]) -> InputError:
    match = _ERROR.search(run.said)
    source = match and sources.get(match[1].removeprefix("./"))
    if not match or not source:
        hint = "on all of NVPTX it needs about 3 GB of memory"
        return InputError(f"{program} failed with status {run.status}: {run.said[:500]}", hint=hint)
    missing = "include file" in match[4].lower()
    hint = LAYOUT_HINT if missing else f"the message is from {program}, which must be as new as the checkout"
    return InputError(match[4], Place(source, min(int(match[2]), len(source.lines())), int(match[3])), hint)
