"""Reads the files of an earlier commit. It changes nothing in the repository, and merges nothing."""

import os
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

from verifier.ir.source import InputError


class Commit:
    def __init__(self, ref: str, near: Path) -> None:
        """`near` is a file or a folder in the repository."""
        self.root = near if near.is_dir() else near.parent
        # A hook of a linked work tree gets a GIT_DIR, with which git would take any folder for the top.
        self._environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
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

    def extract(self, wanted: Callable[[PurePosixPath], bool], scratch: Path) -> Path:
        """Writes the wanted files into a new folder under `scratch`, and returns that."""
        # Not `git archive`, which obeys export-ignore.
        index, tree = {"GIT_INDEX_FILE": str(scratch / "index")}, scratch / "tree"
        self._git("read-tree", "--no-sparse-checkout", self.id, variables=index)
        names = self._git("ls-tree", "-r", "-z", "--name-only", self.id).split("\0")[:-1]
        chosen = "".join(f"{name}\0" for name in names if wanted(PurePosixPath(name)))
        self._git("checkout-index", f"--prefix={tree}/", "-z", "--stdin", stdin=chosen, variables=index)
        return tree

    def _git(
        self, *arguments: str, stdin: str = "", variables: Mapping[str, str] = {}, failure: str = "git failed"
    ) -> str:
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.root,
                env={**self._environment, **variables},
                input=os.fsencode(stdin),
                capture_output=True,
            )
        except OSError as error:
            raise InputError(f"--since cannot run git: {error.strerror}", hint="install git") from None
        if done.returncode:
            raise InputError(f"{failure}: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout)
