"""A cache of JSON values on disk, which survives Ctrl-C, two runs at once and a corrupt file."""

import hashlib
import json
import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from . import shipped
from .registry import outside_code
from .toolchains import solver_versions

_LOCK_WAIT_SECONDS = 20
MAX_BYTES = 256 * 2**20
# What SQLite says of a file that is damaged, or that holds other tables than ours.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


def digest(*parts: str | bytes) -> str:
    hasher = hashlib.blake2b(digest_size=20)
    for part in parts:
        data = part.encode(errors="backslashreplace") if isinstance(part, str) else part
        hasher.update(b"%d:%b" % (len(data), data))
    return hasher.hexdigest()


@cache
def build_digest() -> str:
    """Changes with our code and that of any adapter, with the instruction sets, and with the solvers."""
    paths = [*sorted(shipped.CODE.rglob("*.py")), *sorted(shipped.RULES.glob("isa/**/*.rules"))]
    for place in outside_code():
        files = sorted(place.rglob("*")) if place.is_dir() else [place]
        paths += [file for file in files if file.is_file() and file.suffix != ".pyc"]
    return digest(solver_versions(), *(path.read_bytes() for path in paths))


class Store:
    """A value is found only by the build that stored it. Trouble with the file costs time, never the run."""

    def __init__(self, enabled: bool = True) -> None:
        folder = os.environ.get("RULEPROOF_CACHE") or user_cache_path("ruleproof")
        self._path = Path(folder) / "cache.sqlite3"
        self._readable = self._writable = enabled

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        found = {}

        def read(connection: sqlite3.Connection) -> None:
            for key in keys:
                name = digest(build_digest(), key)
                row = connection.execute("SELECT value, seal FROM entries WHERE name = ?", (name,)).fetchone()
                # SQLite does not notice a changed byte inside a value, which could turn a verdict.
                if row and isinstance(row[0], str) and row[1] == digest(name, row[0]):
                    found[key] = json.loads(row[0])

        self._readable = self._readable and self._use(read)
        return found

    def put(self, values: Mapping[str, Any]) -> None:
        def write(connection: sqlite3.Connection) -> None:
            texts = {digest(build_digest(), key): json.dumps(value) for key, value in values.items()}
            rows = [(name, text, digest(name, text)) for name, text in texts.items()]
            connection.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
            _evict(connection)

        if values and self._readable and self._writable:
            self._writable = self._use(write)

    def _use(self, action: Callable[[sqlite3.Connection], None]) -> bool:
        """Whether it worked."""
        try:
            try:
                self._transaction(action)
            except sqlite3.DatabaseError as error:
                if not getattr(error, "sqlite_errorname", "SQLITE_ERROR").startswith(_DAMAGE):
                    raise
                self._path.unlink(missing_ok=True)
                self._transaction(action)
        except (OSError, sqlite3.Error) as error:
            print(f"warning: going on without the cache {self._path}: {error}", file=sys.stderr)
            return False
        return True

    def _transaction(self, action: Callable[[sqlite3.Connection], None]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=_LOCK_WAIT_SECONDS)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(
                "CREATE TABLE IF NOT EXISTS entries (name TEXT PRIMARY KEY, value TEXT, seal TEXT)"
            )
            action(connection)


def _evict(connection: sqlite3.Connection) -> None:
    """Drops the oldest values, which are those of earlier builds first, until the file is in its limit."""

    def pragma(name: str) -> int:
        return int(connection.execute(f"PRAGMA {name}").fetchone()[0])

    pages = MAX_BYTES // pragma("page_size")
    if pragma("page_count") <= pages:
        return
    oldest = "SELECT rowid FROM entries ORDER BY rowid LIMIT (SELECT count(*) / 8 + 1 FROM entries)"
    # With room to spare, since the whole file is then written again.
    while pragma("page_count") - pragma("freelist_count") > pages * 3 // 4:
        if not connection.execute(f"DELETE FROM entries WHERE rowid IN ({oldest})").rowcount:
            break
    connection.commit()
    connection.execute("VACUUM")
