"""A folder of cases."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...ir.source import InputError
from ...support.files import files_under, write_atomically
from ...support.store import digest
from .case import Case
from .reader import SUFFIX, read_case
from .writer import case_text

_NAME_LENGTH, _DIGEST_LENGTH = 60, 10


def is_case_file(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIX)


def case_files(folder: Path) -> list[Path]:
    files = files_under(folder, with_ignored=True)
    if broken := next((file for file in files if not os.path.exists(file)), None):
        raise InputError(
            f"{broken}: this link leads nowhere, so cases may be missing", hint="mend or remove it"
        )
    return sorted(filter(is_case_file, files))


def read_corpus(path: Path) -> dict[str, Case]:
    """The cases under a folder, or one file's. An id is the path from the folder, without the suffix."""
    if not path.is_dir():
        return {path.stem: read_case(path)}
    if not (files := case_files(path)):
        hint = f"a case is a {SUFFIX} file; `ruleproof verify --save-cases DIR` writes them"
        raise InputError(f"{path}: no cases found", hint=hint)
    # Any other spelling of the suffix stays in the id, so that no two files share one.
    ids = [file.relative_to(path).as_posix() for file in files]
    short = Counter(id.removesuffix(SUFFIX) for id in ids)
    ids = [id.removesuffix(SUFFIX) if short[id.removesuffix(SUFFIX)] == 1 else id for id in ids]
    return dict(zip(ids, map(read_case, files), strict=True))


def add_cases(folder: Path, cases: Iterable[tuple[str, Case]]) -> list[Path]:
    """Writes each case that the folder does not hold yet, under a name that starts as given.

    Returns the new files. No file is ever overwritten. Equal cases become one, which names all their faults.
    """
    written = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = set()
        for file in case_files(folder):
            with suppress(InputError):
                held.add(identity_of(read_case(file)))
        merged: dict[str, tuple[str, Case]] = {}
        for name, case in cases:
            name, first = merged.setdefault(identity := identity_of(case), (name, case))
            merged[identity] = (
                name,
                first._replace(faults=tuple(dict.fromkeys((*first.faults, *case.faults)))),
            )
        for identity, (name, case) in merged.items():
            if identity not in held:
                stem = re.sub(r"\W+", "_", name).strip("_")[:_NAME_LENGTH]
                path = folder / f"{stem}-{identity[:_DIGEST_LENGTH]}{SUFFIX}"
                if not os.path.lexists(path):
                    write_atomically(path, case_text(case), "the case")
                    written.append(path)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot save cases: {error.strerror}") from None
    return written


def identity_of(case: Case) -> str:
    """A rule that only moves to another line makes no new case."""
    return digest(case_text(case._replace(origin=None, status="", faults=())))
