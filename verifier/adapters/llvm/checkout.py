"""Finds the TableGen files of a target."""

import re
from pathlib import Path
from typing import NamedTuple

from ...ir.source import InputError, read_source
from .targets import Target

LAYOUT_HINT = "a checkout needs the .td files of the target's folder in llvm/lib/Target, and of llvm/include"
_INCLUDE = re.compile(r'^\s*include\s+"([^"\n]+)"', re.MULTILINE)


class TargetFolder(NamedTuple):
    target: Target
    folder: Path
    search_path: tuple[Path, ...]
    # The root file and all that it includes, by the names under which they are included.
    files: dict[str, Path]


def find_target(folder: Path, target: Target) -> TargetFolder:
    if not (folder / target.root_file).is_file():
        raise InputError(f"{folder / target.root_file}: no such file", hint=LAYOUT_HINT)
    includes = [parent / "include" for parent in folder.resolve().parents]
    search_path = (folder, *[path for path in includes if (path / "llvm/Target/Target.td").is_file()][:1])
    files: dict[str, Path] = {}
    waiting = [target.root_file]
    while waiting:
        name = waiting.pop()
        # A missing file may be under an #ifdef, so it is for tblgen to complain.
        path = next((base / name for base in search_path if (base / name).is_file()), None)
        if path and name not in files:
            files[name] = path
            waiting += _INCLUDE.findall(read_source(path, errors="replace").text)
    return TargetFolder(target, folder, search_path, files)
