"""Lists the files of a tree, and writes the files that users keep."""

import glob
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ..ir.source import InputError
from .processes import ExecutionError, run_program

_HISTORIES = frozenset({".git", ".hg", ".jj", ".svn"})
# An editor's lock, macOS's resource fork, and an editor's own file called just `.rules`.
_LITTER = re.compile(r"\.[#_].*|\.rules", re.DOTALL)
# A Python environment may hold the shipped rules, which are not the user's.
_ENVIRONMENTS = frozenset({"pyvenv.cfg", "conda-meta"})
# A hook gets these, with which git would take any folder for the hook's own repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_DESCRIPTORS = re.compile(r"/dev/(std(out|err)|fd/\d+)|/proc/\w+/fd/\d+")


def anchored(root: Path, patterns: Iterable[str]) -> tuple[str, ...]:
    """Globs that are relative to `root`, as `files_under` takes them."""
    base = glob.escape(os.path.abspath(root))
    # `**/` also stands for no folder at all.
    forms = (form for pattern in patterns for form in (pattern, pattern.replace("**/", "")))
    return tuple(dict.fromkeys(os.path.normpath(f"{base}/{form}") for form in forms))


def is_excluded(path: Path, exclude: Sequence[str]) -> bool:
    return any(fnmatchcase(os.path.abspath(path), pattern) for pattern in exclude)


def files_under(root: Path, exclude: Sequence[str] = (), with_ignored: bool = False) -> list[Path]:
    """In a fixed order. Links are followed, and a folder that cannot be read is an error."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    def wanted(path: Path) -> bool:
        return path not in ignored and not is_excluded(path, exclude)

    files: list[Path] = []
    seen: set[str] = set()
    ignored: set[Path] = set()
    for folder, children, names in os.walk(root, onerror=refuse, followlinks=True):
        base, real, entries = Path(folder), os.path.realpath(folder), {*children, *names}
        if real in seen or (seen and entries & _ENVIRONMENTS):
            children.clear()
            continue
        if not with_ignored and (not seen or ".git" in entries):
            ignored |= _ignored_by_git(base)
        seen.add(real)
        children[:] = sorted(name for name in children if name not in _HISTORIES and wanted(base / name))
        files += filter(wanted, (base / name for name in sorted(names) if not _LITTER.fullmatch(name)))
    return files


def run_git(folder: Path, *arguments: str, given: str = "", **variables: str) -> str:
    """Raises ExecutionError."""
    environment = {k: v for k, v in os.environ.items() if k not in _HOOK_VARIABLES} | variables
    return os.fsdecode(run_program(["git", *arguments], None, folder, os.fsencode(given), environment))


def _ignored_by_git(folder: Path) -> set[Path]:
    """Nothing if git cannot say, or if the user has named a folder that is itself ignored."""

    def git(*arguments: str) -> str:
        try:
            return run_git(folder, "-c", "core.fsmonitor=false", *arguments)
        except ExecutionError:
            return ""

    if git("rev-parse", "--show-prefix").strip() and git("check-ignore", "--no-index", "."):
        return set()
    listed = git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {folder / name for name in listed.split("\0")[:-1]}


def write_atomically(path: Path, text: str | bytes, what: str = "it") -> None:
    """Whatever interrupts it, the file is either as it was or complete."""
    data = text.encode() if isinstance(text, str) else text
    try:
        if is_stream(path):
            with path.open("ab") as stream:
                stream.write(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError(f"{path}: cannot write {what}: {error.strerror}") from None


def is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor, which can be written to but not replaced."""
    special = os.path.exists(path) and not os.path.isfile(path)
    return special or bool(_DESCRIPTORS.fullmatch(os.path.abspath(path)))


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".ruleproof-{os.urandom(6).hex()}.tmp")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
