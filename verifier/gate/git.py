"""Reads the files of an earlier commit. It changes nothing in the repository, and merges nothing."""

import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..ir.source import InputError
from ..support.files import run_git
from ..support.processes import ExecutionError, ProgramFailed

_LINK, _SUBMODULE = "120000", "160000"


class CommittedFile(NamedTuple):
    # That of a submodule, if the file is in one.
    commit: "Commit"
    name: str
    is_link: bool


class Commit:
    def __init__(self, ref: str, near: Path) -> None:
        """`near` is a file or a folder in the repository."""
        self.root = near if near.is_dir() else near.parent
        top = self._git("rev-parse", "--show-toplevel", failure=f"--since needs a git checkout at {near}")
        self.root = Path(top.removesuffix("\n")).resolve()
        self.id = self._resolve(ref)

    def _resolve(self, ref: str) -> str:
        if not ref or ref.startswith(("-", "^")):
            raise InputError(f"--since: {ref!r} is not a git ref", hint="name a branch, a tag or a commit")
        try:
            found = self._git("rev-parse", "--verify", "--quiet", "--end-of-options", ref).strip()
            return self._git("rev-parse", "--verify", "--quiet", f"{found}^{{commit}}").strip()
        except InputError:
            message = f"--since: {ref!r} is not a commit in {self.root}"
            if self._git("rev-parse", "--is-shallow-repository").strip() == "true":
                hint = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
                raise InputError(f"{message}, which is a shallow clone", hint=hint) from None
            raise InputError(message, hint="check the spelling, or fetch it") from None

    def name_of(self, path: Path) -> Path | None:
        """From the top. Links in the repository are not followed, since they may have changed."""
        whole = Path(os.path.abspath(path))
        for start in (*reversed(whole.parents), whole):
            if (real := Path(os.path.realpath(start))).is_relative_to(self.root):
                return real.relative_to(self.root) / whole.relative_to(start)
        return None

    def differs(self, name: Path) -> bool:
        """Whether a tracked file there is not as it was."""
        return bool(self._git("diff", "--name-only", self.id, "--", f":(literal){name}"))

    def files(self) -> dict[Path, CommittedFile]:
        found = {}
        for line in self._git("ls-tree", "-r", "-z", self.id).split("\0")[:-1]:
            about, _, name = line.partition("\t")
            mode, _, id = about.split()
            if mode != _SUBMODULE:
                found[Path(name)] = CommittedFile(self, name, mode == _LINK)
            elif os.path.lexists(self.root / name / ".git"):
                # Without that commit, the submodule's rules count as added.
                with suppress(InputError):
                    found |= {
                        name / inner: file for inner, file in Commit(id, self.root / name).files().items()
                    }
        return found

    def extract(self, files: Mapping[Path, CommittedFile], tree: Path) -> None:
        names = defaultdict(list)
        for file in files.values():
            names[file.commit].append(f"{file.name}\0")
        for commit, chosen in names.items():
            prefix = f"--prefix={tree / commit.root.relative_to(self.root)}/"
            with TemporaryDirectory() as scratch:
                # Not `git archive`, which obeys export-ignore.
                index = os.path.join(scratch, "index")
                commit._git("read-tree", "--no-sparse-checkout", commit.id, GIT_INDEX_FILE=index)
                commit._git(
                    "checkout-index", prefix, "-z", "--stdin", given="".join(chosen), GIT_INDEX_FILE=index
                )

    def _git(self, *arguments: str, failure: str = "git failed", **options: str) -> str:
        try:
            return run_git(self.root, *arguments, **options)
        except ProgramFailed as error:
            raise InputError(f"{failure}: {error.said}") from None
        except ExecutionError as error:
            raise InputError(f"--since {error}", hint="install git") from None
