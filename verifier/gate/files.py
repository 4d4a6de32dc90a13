"""Writes the files that a project keeps."""

import os
import shutil
from pathlib import Path

from verifier.ir.source import InputError


def write_atomically(path: Path, text: str) -> None:
    """Whatever interrupts it, the file is either as it was or complete."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w", encoding="utf-8", newline="\n") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None
