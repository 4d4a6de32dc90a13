"""A project's settings, from ruleproof.toml or the [tool.ruleproof] table of pyproject.toml."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..ir.rule import ReadOptions
from ..ir.source import InputError, Place, Source, read_source
from ..ir.types import TYPE_NAMES, Type, scalar_type
from ..prover.outcome import ACCEPTABLE, DEFAULT_TIMEOUT
from ..readers.language.parser import suggestion
from ..support.files import anchored
from ..support.registry import OURS, Adapter, compiler_names, shipped_adapters
from ..support.targets import TARGETS

FILE_NAME = "ruleproof.toml"
VERSION = 1
MAX_TIMEOUT = 10**6
VERDICT_OPTIONS = ("types", "strict_overflow", "strict_float", "strict_context", "run_python")
CORPUS = "ruleproof-corpus"
_PYPROJECT = "pyproject.toml"


class Waiver(NamedTuple):
    reason: str
    # A rule must fit all that are given, and one of the first two is.
    rule: str | None = None
    fingerprint: str | None = None
    file: Path | None = None


class Config(NamedTuple):
    """Its paths are relative to the current folder."""

    file: Path | None = None
    sources: tuple[Path, ...] = ()
    types: frozenset[Type] | None = None
    strict_overflow: bool = False
    strict_float: bool = False
    strict_context: bool = False
    run_python: bool = False
    timeout: float = DEFAULT_TIMEOUT
    jobs: int | None = None
    baseline: Path | None = None
    corpus: Path | None = None
    targets: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    # Globs over absolute paths.
    exclude: tuple[str, ...] = ()
    accept: tuple[str, ...] = ()
    # The adapter whose compiler `replay` and `fuzz` test, and the program that each adapter is to run.
    against: str | None = None
    programs: tuple[tuple[str, str], ...] = ()

    @property
    def root(self) -> Path:
        return self.file.parent if self.file else Path()

    @property
    def paths(self) -> tuple[Path, ...]:
        """What to check when no PATH is given. Empty if there is no configuration."""
        return self.sources or ((self.root,) if self.file else ())

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            **self.verdict_options, exclude=self.exclude, compilers=self.programs, targets=self.targets
        )

    @property
    def verdict_options(self) -> dict[str, Any]:
        """The settings that a rule's meaning depends on."""
        return {name: getattr(self, name) for name in VERDICT_OPTIONS}

    @property
    def other_options(self) -> dict[str, Any]:
        """Those that can change the outcome of a rule whose meaning is the same."""
        apart = (
            "file",
            "sources",
            "exclude",
            "jobs",
            "baseline",
            "corpus",
            "targets",
            "waivers",
            "against",
            "programs",
        )
        return {k: v for k, v in self._asdict().items() if k not in (*apart, *VERDICT_OPTIONS)}


def find_config(paths: Sequence[Path] = ()) -> Config | None:
    """The nearest one at or above the paths, or the current folder, within their repository."""
    start = Path(os.path.commonpath([os.path.abspath(path) for path in paths or [Path()]]))
    for folder in (start, *start.parents):
        if config := config_in(folder):
            return config
        if os.path.exists(folder / ".git"):
            break
    return None


def config_in(folder: Path) -> Config | None:
    own, shared = (Path(os.path.relpath(folder / name)) for name in (FILE_NAME, _PYPROJECT))
    if os.path.lexists(own):
        return read_config(own)
    # Another tool's file is no business of ours, even if it is broken.
    if os.path.isfile(shared) and "ruleproof" in read_source(shared, errors="replace").text:
        return _read(shared)
    return None


def read_config(path: Path) -> Config:
    """`path` is the file, or the folder that holds it."""
    if not (config := config_in(path) if os.path.isdir(path) else _read(path)):
        message = f"{path}: found neither {FILE_NAME} nor a [tool.ruleproof] table"
        raise InputError(message, hint="run `ruleproof init`")
    return config


def _read(path: Path) -> Config | None:
    import tomllib

    source = read_source(path)
    try:
        table = tomllib.loads(source.text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: not valid TOML: it is nested too deeply") from None
    if path.name == _PYPROJECT or list(table) == ["tool"]:
        tools = table.get("tool")
        if not isinstance(tools, dict) or "ruleproof" not in tools:
            return None
        table = tools["ruleproof"]
    return _Reader(source).config(table)


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source, self._file = source, Path(source.path)

    def config(self, table: Any) -> Config:
        readers: dict[str, Callable[[str, Any], Any]] = {
            "sources": lambda key, value: tuple(self._path(key, v) for v in self._texts(key, value)),
            "exclude": self._globs,
            "types": self._types,
            "strict-overflow": self._flag,
            "strict-float": self._flag,
            "strict-context": self._flag,
            "run-python": self._flag,
            "accept": self._accept,
            "timeout": self._seconds,
            "jobs": self._count,
            "baseline": self._path,
            "corpus": self._path,
            "targets": self._targets,
            "waivers": self._waivers,
            "against": self._against,
        }
        runners = {a.runs_with.flag.lstrip("-"): a for a in shipped_adapters() if a.runs_with}
        self._need(isinstance(table, dict), "ruleproof", "a table")
        if (version := table.pop("version", VERSION)) != VERSION:
            raise self._error("version", f"this release reads version {VERSION}, not {version!r}")
        self._check_keys(table, ["version", *readers, *runners])
        programs = {a: self._program(key, table.pop(key), a) for key, a in runners.items() if key in table}
        config = Config(self._file, **{k.replace("-", "_"): readers[k](k, v) for k, v in table.items()})
        # A command has no other use, so naming one chooses it.
        command = next((a.name for a in programs if not a.units), None)
        named = tuple((a.name, program) for a, program in programs.items())
        return config._replace(against=config.against or command, programs=named)

    def _against(self, key: str, value: Any) -> str:
        self._check_keys([self._text(key, value)], [OURS, *compiler_names()], "compiler")
        return compiler_names().get(value, OURS)

    def _program(self, key: str, value: Any, adapter: Adapter) -> str:
        """A word that names a file of the project does so from any folder."""

        def placed(word: str) -> str:
            path = self._file.parent / word
            return os.path.abspath(path) if os.path.isfile(path) else word

        if adapter.units:
            return placed(self._text(key, value))
        try:
            return shlex.join(map(placed, shlex.split(self._text(key, value))))
        except ValueError as error:
            raise self._error(key, f"`{key}` is no command: {str(error).lower()}") from None

    def _error(self, word: str, message: str, hint: str = "") -> InputError:
        """tomllib keeps no positions, so this points at the word's first use in our part of the file."""
        text = self._source.text
        start = max(0, text.find("[tool.ruleproof"))
        pattern = re.compile(rf"^[^#\n]*?(?<![\w-])({re.escape(word)})(?![\w-])", re.MULTILINE)
        if not word or not (found := pattern.search(text, text.rfind("\n", 0, start) + 1)):
            return InputError(f"{self._file}: {message}", hint=hint)
        line, column = text.count("\n", 0, found.start()) + 1, found.start(1) - found.start() + 1
        return InputError(message, Place(self._source, line, column), hint)

    def _need(self, holds: bool, key: str, kind: str) -> None:
        if not holds:
            raise self._error(key, f"`{key}` must be {kind}")

    def _check_keys(self, given: Collection[str], known: Sequence[str], noun: str = "key") -> None:
        for key in given:
            if key not in known:
                hint = suggestion(key.lower(), known, f"the {noun}s are {', '.join(known)}")
                raise self._error(key, f"unknown {noun} {key!r}", hint)

    def _text(self, key: str, value: Any) -> str:
        self._need(isinstance(value, str) and bool(value.strip()) and "\0" not in value, key, "some text")
        return str(value)

    def _texts(self, key: str, value: Any) -> list[str]:
        is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
        self._need(
            is_list and (bool(value) or key in ("targets", "exclude")),
            key,
            'a list of texts, as in ["a", "b"]',
        )
        return list(value)

    def _path(self, key: str, value: Any) -> Path:
        return Path(os.path.relpath(self._file.parent / self._text(key, value)))

    def _globs(self, key: str, value: Any) -> tuple[str, ...]:
        return anchored(self._file.parent, [self._text(key, text) for text in self._texts(key, value)])

    def _flag(self, key: str, value: Any) -> bool:
        self._need(isinstance(value, bool), key, "true or false")
        return bool(value)

    def _seconds(self, key: str, value: Any) -> float:
        self._need(type(value) in (int, float) and value > 0, key, "a positive number of seconds")
        return float(min(value, MAX_TIMEOUT))

    def _count(self, key: str, value: Any) -> int:
        self._need(type(value) is int and value > 0, key, "a whole number from 1 up")
        return int(value)

    def _types(self, key: str, value: Any) -> frozenset[Type]:
        types = {name: scalar_type(name) for name in self._texts(key, value)}
        for name, found in types.items():
            if found is None:
                raise self._error(name, f"{name!r} is not a type", f"the types are {TYPE_NAMES}")
        return frozenset(filter(None, types.values()))

    def _accept(self, key: str, value: Any) -> tuple[str, ...]:
        self._check_keys(self._texts(key, value) if value != [] else [], ACCEPTABLE, "assumption")
        return tuple(sorted(set(value)))

    def _targets(self, key: str, value: Any) -> tuple[str, ...]:
        self._check_keys(self._texts(key, value), list(TARGETS), "target")
        return tuple(dict.fromkeys(value))

    def _waivers(self, key: str, value: Any) -> tuple[Waiver, ...]:
        is_tables = isinstance(value, list) and all(isinstance(item, dict) for item in value)
        self._need(is_tables, key, "a list of tables, each under a line [[waivers]]")
        for number, table in enumerate(value, 1):
            self._check_keys(table, Waiver._fields)
            named = [self._text(name, table[name]) for name in ("rule", "fingerprint") if name in table]
            if not named:
                raise self._error(key, f"waiver {number} needs either `rule` or `fingerprint`")
            if not isinstance(table.get("reason"), str) or not table["reason"].strip():
                raise self._error(named[0], f"waiver {number} has no `reason`", "say why the rule may fail")
            if "file" in table:
                table["file"] = self._path("file", table["file"])
        return tuple(Waiver(**table) for table in value)
