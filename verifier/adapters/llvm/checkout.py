"""Finds the TableGen files of an NVPTX target."""

import re
from pathlib import Path
from typing import NamedTuple

from ...ir.source import InputError, read_source

ROOT_FILE = "NVPTX.td"
LAYOUT_HINT = "a checkout needs the .td files of llvm/lib/Target/NVPTX and of llvm/include"
_INCLUDE = re.compile(r'^\s*include\s+"([^"\n]+)"', re.MULTILINE)


class TargetFolder(NamedTuple):
    folder: Path
    search_path: tuple[Path, ...]
    # The root file and all that it includes, by the names under which they are included.
    files: dict[str, Path]


def find_target(folder: Path) -> TargetFolder:
    if not (folder / ROOT_FILE).is_file():
        raise InputError(f"{folder / ROOT_FILE}: no such file", hint=LAYOUT_HINT)
    includes = [parent / "include" for parent in folder.resolve().parents]
    search_path = (folder, *[path for path in includes if (path / "llvm/Target/Target.td").is_file()][:1])
    files: dict[str, Path] = {}
    waiting = [ROOT_FILE]
    while waiting:
        name = waiting.pop()
        # A missing file may be under an #ifdef, so it is for tblgen to complain.
        path = next((base / name for base in search_path if (base / name).is_file()), None)
        if path and name not in files:
            files[name] = path
            waiting += _INCLUDE.findall(read_source(path, errors="replace").text)
    return TargetFolder(folder, search_path, files)
