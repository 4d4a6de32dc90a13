"""A folder of cases."""

import re
from collections.abc import Iterable
from contextlib import suppress
from importlib import resources
from pathlib import Path

from verifier.ir.source import InputError
from verifier.replay.cases.case import Case
from verifier.replay.cases.reader import SUFFIX, read_case
from verifier.replay.cases.writer import case_text
from verifier.store import digest

_NAME_LENGTH, _DIGEST_LENGTH = 60, 10


def shipped_corpus() -> Path:
    return Path(str(resources.files("ruleproof_corpus")))


def _files(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob(f"*{SUFFIX}") if not path.is_dir())
    return sorted(p for p in found if not any(part.startswith(".") for part in p.relative_to(folder).parts))


def read_corpus(path: Path) -> dict[str, Case]:
    """The cases under a folder, or one file's. An id is the path from the folder, without the suffix."""
    if not path.is_dir():
        return {path.stem: read_case(path)}
    if not (files := _files(path)):
        hint = f"a case is a {SUFFIX} file; `ruleproof verify --save-cases DIR` writes them"
        raise InputError(f"{path}: no cases found", hint=hint)
    return {file.relative_to(path).with_suffix("").as_posix(): read_case(file) for file in files}


def add_cases(folder: Path, cases: Iterable[tuple[str, Case]]) -> list[Path]:
    """Writes each case that the folder does not hold yet, under a name that starts as given.

    Returns the new files. No file is ever overwritten. Two names with one case each get a file.
    """
    written = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = set()
        for file in _files(folder):
            with suppress(InputError):
                held.add(_identity(read_case(file)))
        for name, case in cases:
            if (identity := _identity(case)) not in held:
                stem = re.sub(r"\W+", "_", name).strip("_")[:_NAME_LENGTH]
                path = folder / f"{stem}-{identity[:_DIGEST_LENGTH]}{SUFFIX}"
                text = case_text(case)
                with suppress(FileExistsError), path.open("x", encoding="utf-8", newline="\n") as stream:
                    stream.write(text)
                    written.append(path)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot save cases: {error.strerror}") from None
    return written


def _identity(case: Case) -> str:
    """A rule that only moves to another line makes no new case."""
    return digest(case_text(case._replace(origin=None)))
