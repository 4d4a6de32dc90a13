"""A commit's files in a temporary folder, cut off from the files of today."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..ir.source import is_rule_file
from ..readers.sources import is_cpp
from ..support.registry import adapters
from .git import Commit

_USE = re.compile(rb'\buse\s*"([^"\n\0]*)"')


@contextmanager
def old_tree(commit: Commit, also: set[Path]) -> Iterator[Path]:
    """`also` are files to write whatever their names are, from the top of the repository."""
    with TemporaryDirectory() as scratch:
        tree = Path(scratch).resolve() / "tree"
        # Searches for a configuration or a checkout stop here, as they do at the real top.
        (tree / ".git").mkdir(parents=True)
        _write(commit, tree, also)
        yield tree


def _write(commit: Commit, tree: Path, also: set[Path]) -> None:
    waiting = commit.files()
    links = {name for name, file in waiting.items() if file.is_link}

    def write(names: set[Path]) -> set[Path]:
        chosen = {name: waiting.pop(name) for name in names if name in waiting}
        commit.extract(chosen, tree)
        return set(chosen)

    rule_files = set(filter(is_rule_file, waiting))
    # Only what a verdict can depend on, since a compiler's whole tree takes long to write.
    suffixes = {".toml", *(suffix for adapter in adapters() for suffix in adapter.suffixes)}
    others = {name for name in waiting if is_cpp(name) or name.suffix in suffixes}
    write(links | rule_files | others | also)
    for name in links:
        _turn_inwards(commit, tree, name)
    for name in links:
        if not _real(tree / name).is_relative_to(tree):
            (tree / name).unlink(missing_ok=True)
    write({_real(tree / name).relative_to(tree) for name in links})
    seen: set[Path] = set()
    while users := rule_files - seen:
        seen |= users
        for user in filter(os.path.isfile, (tree / name for name in users)):
            used = [user.parent / os.fsdecode(text) for text in _USE.findall(user.read_bytes())]
            if all(_real(path).is_relative_to(tree) for path in used):
                write({_real(path).relative_to(tree) for path in used})
                rule_files |= {(_real(path.parent) / path.name).relative_to(tree) for path in used}
            else:
                # What it used then is not known, so its rules count as added.
                user.unlink()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _turn_inwards(commit: Commit, tree: Path, name: Path) -> None:
    """A link may reach a file of the repository from outside, as an absolute one does."""
    link = tree / name
    if link.is_symlink() and not Path(os.path.abspath(link.parent / link.readlink())).is_relative_to(tree):
        inside = commit.name_of(commit.root / name.parent / link.readlink())
        link.unlink()
        if inside is not None:
            link.symlink_to(tree / inside)
