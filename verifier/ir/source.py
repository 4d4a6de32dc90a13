"""Places in source files, and the error that points at one."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import accumulate
from pathlib import Path, PurePath
from typing import Any, NamedTuple

MAX_FILE_BYTES = 8 * 2**20
_SHOWN_COLUMNS = 160
_edited: ContextVar[Mapping[str, bytes] | None] = ContextVar("edited", default=None)


class Source(NamedTuple):
    path: str
    text: str

    def lines(self) -> list[str]:
        # Not splitlines(): a form feed or U+2028 starts no new line in an editor.
        return self.text.split("\n")

    def place(self, offset: int) -> "Place":
        return Place(self, self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset))


class Lines:
    """Turns positions in a source's text into lines."""

    def __init__(self, source: Source) -> None:
        self._lines = source.lines()
        self._starts = list(accumulate((len(line) + 1 for line in self._lines), initial=0))

    def number(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def text(self, first: int, last: int) -> str:
        return "\n".join(self._lines[first - 1 : last])


class Place(NamedTuple):
    source: Source
    line: int
    column: int = 1

    def __str__(self) -> str:
        return f"{self.source.path}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The source line with a caret under the column."""
        start = max(0, self.column - _SHOWN_COLUMNS)
        text = self.source.lines()[self.line - 1][start : start + 2 * _SHOWN_COLUMNS]
        indent = "".join(c if c == "\t" else " " for c in text[: self.column - 1 - start])
        number = str(self.line)
        return f"  {number} | {text}\n  {' ' * len(number)} | {indent}^"


class InputError(Exception):
    """Bad input: what is wrong, where, and how to mend it."""

    def __init__(self, message: str, place: Place | None = None, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.place = place
        self.hint = hint

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, (self.message, self.place, self.hint)

    def __str__(self) -> str:
        text = f"error: {self.message}"
        if self.place:
            text = f"{self.place}: {text}\n{self.place.excerpt()}"
        return f"{text}\n  hint: {self.hint}" if self.hint else text


def text_source(number: int, text: str) -> Source:
    """Rules that are in no file."""
    return Source(f"<text {number}>", text)


def path_of(given: Path | Source) -> Path:
    return Path(given.path) if isinstance(given, Source) else given


def is_rule_file(path: str | PurePath) -> bool:
    return str(path).lower().endswith(".rules") or bool(re.fullmatch(r"<text \d+>", str(path)))


@contextmanager
def as_edited(contents: Mapping[str, bytes]) -> Iterator[None]:
    """While it lasts, `read_source` gives these in place of what the files hold."""
    token = _edited.set({os.path.realpath(path): data for path, data in contents.items()})
    try:
        yield
    finally:
        _edited.reset(token)


def read_source(path: Path, errors: str = "strict") -> Source:
    try:
        if (edited := _edited.get()) and (data := edited.get(os.path.realpath(path))) is not None:
            return Source(str(path), re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors)))
        if not path.is_file():
            raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB", hint="split the file"
            )
        return Source(str(path), path.read_text(encoding="utf-8-sig", errors=errors))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text", hint="save the file as UTF-8") from None


_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
# A rule in a chain of `||` shares its lines with the pieces of the `if` around it.
_SURROUNDINGS = re.compile(r"^(?:[}(|&]|else|if)+|[(){|&;]+$")


def bare_text(text: str, is_cpp: bool) -> str:
    """Source text without its comments and layout."""
    if not is_cpp:
        return re.sub(r"#.*|\s", "", text)
    return _SURROUNDINGS.sub("", "".join(_COMMENT.sub("", text).split()))
