"""The files under a path, and the C++ of the checkout around it."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from ..ir.source import MAX_FILE_BYTES, InputError
from ..support.files import files_under

SOURCES = frozenset({".c", ".cc", ".cpp", ".cxx", ".c++", ".cu"})
_SUFFIXES = SOURCES | {
    ".h",
    ".hh",
    ".hpp",
    ".hxx",
    ".h++",
    ".cuh",
    ".tpp",
    ".inc",
    ".inl",
    ".ipp",
    ".tcc",
    ".def",
}
# The folders of a checkout in which definitions are sought, besides the one that was named.
_CODE_FOLDERS = ("src", "include")


def is_cpp(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def raw_text(path: Path) -> bytes:
    """For a quick search. The NULs of UTF-16 are left out, so that such a file is found and then refused."""
    try:
        return path.read_bytes().replace(b"\0", b"")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


class Listing:
    def __init__(self, path: Path, files: Sequence[Path]) -> None:
        """`files` are those under the path. One that is named by itself is C++ whatever its name."""
        self._path, self.is_one_file = path, not os.path.isdir(path)
        self.files = files
        # The files that other adapters have made units of.
        self.taken: set[Path] = set()
        self.asked = [file for file in files if (self.is_one_file or is_cpp(file)) and file.is_file()]
        self.checkout = cache(self._checkout)
        self._raw = cache(raw_text)

    def holding(
        self,
        text: re.Pattern[bytes],
        words: Sequence[bytes],
        is_named: Callable[[str], bool] = lambda _: False,
        among: Sequence[Path] | None = None,
    ) -> list[Path]:
        """The pattern is sought only in a file that has one of the words, which is far quicker."""

        def holds(raw: bytes) -> bool:
            return any(word in raw for word in words) and bool(text.search(raw))

        files = self.asked if among is None else among
        return [file for file in files if is_named(file.name) or holds(self._raw(file))]

    def key(self, paths: Sequence[Path]) -> str:
        """Tells apart the units of one checkout."""
        return repr([str(path) for path in (self._path, *paths)])

    def _checkout(self) -> list[Path]:
        """What was asked for, and what it may include or call."""
        folder = self._path.parent if self.is_one_file else self._path
        found = dict.fromkeys(self.asked)
        if root := root_above(folder):
            for name in _CODE_FOLDERS:
                found.update(
                    dict.fromkeys(
                        files_under(root / name, with_ignored=True) if (root / name).is_dir() else ()
                    )
                )
        elif self.is_one_file:
            found.update(dict.fromkeys(sorted(folder.iterdir())))
        return [
            file
            for file in found
            if (file in self.asked[:1] or is_cpp(file))
            and file.is_file()
            and file.stat().st_size <= MAX_FILE_BYTES
        ]


def root_above(folder: Path) -> Path | None:
    """The parent of the `src` or `include` folder that this one lies in, spelled as the user's path is."""
    for levels, each in enumerate((absolute := Path(os.path.abspath(folder)), *absolute.parents), 1):
        if each.name in _CODE_FOLDERS:
            return Path(os.path.normpath(folder.joinpath(*[".."] * levels)))
        if (each / ".git").exists():
            break
    return None
