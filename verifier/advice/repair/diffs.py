"""Edits of a file's bytes, and the patch that makes them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path

from ...ir.source import InputError, Source, read_source
from ...readers.sources import root_above
from .cpp import Edit

# git ends a line only at a line feed.
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_BOM = "\ufeff"
_CONTEXT = 3


def saved_text(proved: Source) -> str:
    """With its byte order mark and line endings. `proved` is the file as it was read."""
    path = Path(proved.path)
    if read_source(path, errors="replace") != proved:
        raise InputError(f"{path}: it changed during the run", hint="run the command again")
    return path.read_bytes().decode(errors="surrogateescape")


def edited(proved: Source, edits: Iterable[Edit]) -> bytes:
    """The file with edits of its text. Every other byte stays, and a new line ends as the old one does."""
    saved = saved_text(proved)
    endings = list(re.finditer(r"\r\n?|\n", saved))
    starts = [int(saved.startswith(_BOM)), *(ending.end() for ending in endings)]

    def offset(position: int) -> int:
        place = proved.place(position)
        return starts[place.line - 1] + place.column - 1

    # Of two insertions at one place, the first given comes first.
    for start, end, text in sorted(edits, key=lambda edit: edit.start)[::-1]:
        ending = endings[min(proved.place(start).line, len(endings)) - 1][0] if endings else "\n"
        saved = saved[: offset(start)] + text.replace("\n", ending) + saved[offset(end) :]
    return saved.encode(errors="surrogateescape")


def new_lines(source: Source, edits: Iterable[Edit]) -> list[str]:
    """The lines that the edits touch, as they become."""
    ordered = sorted(edits, key=lambda edit: edit.start)
    position = source.text.rfind("\n", 0, ordered[0].start) + 1
    text = ""
    for start, end, new in ordered:
        text, position = text + source.text[position:start] + new, end
    return (text + source.text[position:].partition("\n")[0]).split("\n")


def root_of(files: Iterable[str]) -> Path:
    """The folder in which a patch of these files applies: that of their checkout."""
    return Path(os.path.commonpath([_checkout_of(Path(os.path.realpath(file))) for file in files]))


def _checkout_of(file: Path) -> Path:
    repositories = (folder for folder in file.parents if (folder / ".git").exists())
    here = Path.cwd() if file.is_relative_to(Path.cwd()) else file.parent
    return root_above(file.parent) or next(repositories, here)


def patch(files: Mapping[str, bytes]) -> bytes:
    """From the files as they are to these contents.

    Without a `diff --git` line, so that it applies in a checkout that lies inside another repository.
    """
    lines: list[bytes] = []
    for file, new in sorted(files.items()):
        name = os.fsencode(Path(os.path.realpath(file)).relative_to(root_of(files)).as_posix())
        lines += [b"--- %b\n" % _quoted(b"a/" + name), b"+++ %b\n" % _quoted(b"b/" + name)]
        lines += _hunks(_LINE.findall(Path(file).read_bytes()), _LINE.findall(new))
    return b"".join(lines)


def _quoted(name: bytes) -> bytes:
    special = rb'[\x00-\x1f"\\\x7f-\xff]'
    if re.search(special, name):
        return b'"%b"' % re.sub(special, lambda found: b"\\%03o" % found[0][0], name)
    return name + b"\t" * (b" " in name)


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        (_, a, _, b, _), (_, _, a_end, _, b_end) = group[0], group[-1]
        yield b"@@ -%d,%d +%d,%d @@\n" % (a + 1, a_end - a, b + 1, b_end - b)
        for tag, i, i_end, j, j_end in group:
            sides = [(b" ", old[i:i_end])] if tag == "equal" else [(b"-", old[i:i_end]), (b"+", new[j:j_end])]
            for line in (mark + line for mark, lines in sides for line in lines):
                yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
