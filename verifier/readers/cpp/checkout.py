"""The C++ files of a checkout, and the program that one of them makes with what it includes."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from itertools import combinations, takewhile
from pathlib import Path
from typing import TypeVar

from ...ir.source import InputError, Source, read_source
from ..sources import SOURCES, raw_text
from .parser import Parser
from .preprocessor import File, Preprocessor
from .program import STAND_INS, Program
from .syntax import Declarations
from .tokens import Token

Found = TypeVar("Found")

MAX_OPEN_CONDITIONS = 6


def read_cpp(path: Path) -> Source:
    """Bytes that are not UTF-8 are harmless in a comment, and do not parse anywhere else."""
    source = read_source(path, errors="replace")
    if "\0" in source.text:
        line = source.text.count("\n", 0, source.text.index("\0")) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text", hint="save the file as UTF-8")
    return source


class Checkout:
    """`stand_ins` is C++ that defines what the checkout may lack. No file can define a `reserved` macro."""

    def __init__(self, files: Sequence[Path], stand_ins: str = "", reserved: Container[str] = ()) -> None:
        self._files, self._reserved = files, reserved
        self._named: dict[str, list[Path]] = defaultdict(list)
        for path in files:
            self._named[path.name].append(path)
        self._sources: dict[str, Source] = {}
        self._located: dict[tuple[str, str], Source | None] = {}
        self._tokens: dict[str, list[Token]] = {}
        self._preprocessors: dict[frozenset[str], Preprocessor] = {}
        self._parsed: dict[File, Declarations] = {}
        self._programs: dict[tuple[str, frozenset[str]], Program] = {}
        self._defining: dict[tuple[str, ...], list[Source]] = {}
        self._templates: set[str] = set()
        self.raw = cache(raw_text)
        self._stand_ins = Preprocessor(self._locate, (), (), {}, {}).file(Source(STAND_INS, stand_ins))

    def source(self, path: Path) -> Source:
        """One object for each file, by whatever path it is reached."""
        real = os.path.realpath(path)
        if real not in self._sources:
            self._sources[real] = read_cpp(path)
        return self._sources[real]

    def _locate(self, including: Source, name: str) -> Source | None:
        folder = os.path.dirname(including.path)
        if (folder, name) not in self._located:
            beside = Path(os.path.normpath(os.path.join(folder, name)))
            tail = Path(name).parts
            found = [beside] if beside.is_file() else []
            found = found or [p for p in self._named.get(beside.name, ()) if p.parts[-len(tail) :] == tail]
            nearest = max(found, key=lambda path: _shared_folders(path, Path(folder)), default=None)
            self._located[folder, name] = self.source(nearest) if nearest else None
        return self._located[folder, name]

    def program(self, source: Source, flipped: frozenset[str] = frozenset()) -> Program:
        if (source.path, flipped) not in self._programs:
            if flipped not in self._preprocessors:
                self._preprocessors[flipped] = Preprocessor(
                    self._locate, self._reserved, flipped, self._stand_ins.macros, self._tokens
                )
            file = self._preprocessors[flipped].file(source)
            self._programs[source.path, flipped] = Program(
                file,
                [self._declarations(each) for each in (file, *file.headers.values())],
                self._declarations(self._stand_ins),
                lambda name: self._elsewhere(name, flipped),
            )
        return self._programs[source.path, flipped]

    def _declarations(self, file: File) -> Declarations:
        if file not in self._parsed:
            found = self._parsed[file] = Parser(file.tokens, self._templates).file()
            for name, listed in found.named.items():
                if all(getattr(declared, "template", None) is not None for declared in listed):
                    self._templates.add(name)
        return self._parsed[file]

    def _elsewhere(self, name: tuple[str, ...], flipped: frozenset[str]) -> Iterator[Program]:
        """The programs of the sources that may define a function. A method is named with its class."""
        if name not in self._defining:
            spelled = "::".join(name).encode()
            header = re.compile(rb"(?<!\w)" + re.escape(spelled) + rb"\s*\([^;{}]*\)[\w\s]*[{:]")
            paths = [path for path in self._files if path.suffix in SOURCES and spelled in self.raw(path)]
            self._defining[name] = [self.source(path) for path in paths if _defines(header, self.raw(path))]
        return (self.program(source, flipped) for source in self._defining[name])

    def configurations(self, source: Source, read: Callable[[Program], Found]) -> list[Found] | str:
        """Reads under each setting of the open `#if`s that bear on what `read` used, or says why not."""
        found: dict[frozenset[str], Found] = {}
        conditions: set[str] = set()
        while True:
            subsets = (c for n in range(len(conditions) + 1) for c in combinations(sorted(conditions), n))
            flipped = next((frozenset(c) for c in subsets if frozenset(c) not in found), None)
            if flipped is None:
                return list(found.values())
            program = self.program(source, flipped)
            found[flipped] = read(program)
            conditions |= program.open_conditions()
            if len(conditions) > MAX_OPEN_CONDITIONS:
                return f"it depends on more than the limit of {MAX_OPEN_CONDITIONS} open #if conditions"


def _defines(header: re.Pattern[bytes], text: bytes) -> bool:
    """Whether a match starts a definition outside a class: at the margin, and in no statement."""
    starts = (
        text[text.rfind(b"\n", 0, found.start()) + 1 : found.start()] for found in header.finditer(text)
    )
    return any(not re.search(rb"^\s|[(=.!]|->", start) for start in starts)


def _shared_folders(a: Path, b: Path) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(a.parts, b.parts, strict=False)))
