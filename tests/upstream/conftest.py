import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from ruleproof.commands import main


@pytest.fixture
def ruleproof():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def llc_18(toolchain):
    """It has the fault in byte comparisons."""
    installed = shutil.which(Path(__file__).parents[2] / ".llvm18/bin/llc") or shutil.which("llc-18")
    return toolchain(installed, "conda-forge's llvm-tools 18 in .llvm18, as .ci/run installs it")


@pytest.fixture(scope="session")
def llc_19(toolchain):
    return toolchain(shutil.which("llc-19"), "Debian's llvm-19")
