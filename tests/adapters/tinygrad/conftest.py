import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.fixture
def release(toolchain):
    """The package of the release on PyPI."""
    spec = find_spec("tinygrad")
    toolchain(spec and spec.origin, "the tinygrad extra")
    return Path(spec.origin).parent


@pytest.fixture
def with_rules(release, tmp_path):
    """Adds a file to a copy of the release."""

    def write(text, folder=tmp_path):
        package = folder / "tinygrad"
        if not package.exists():
            shutil.copytree(
                release, package, ignore=shutil.ignore_patterns("__pycache__", "am", "amd", "viz")
            )
        (package / "own.py").write_text(text)
        return package / "own.py"

    return write
