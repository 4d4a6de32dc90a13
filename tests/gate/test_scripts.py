"""Each script plays a user's story with the installed command, and exits 0 if it ends rightly."""

import shutil
from pathlib import Path

import pytest

from tests.support.command_line import run_program

SCRIPTS = sorted(Path(__file__).with_name("scripts").glob("*.sh"))


@pytest.mark.slow
@pytest.mark.usefixtures("project")
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_story(script, toolchain):
    toolchain(shutil.which("timeout") and Path("/dev/full").exists(), "Linux, with coreutils")
    # Some scripts expect a failure, which a missing command would give too.
    assert shutil.which("ruleproof")
    done = run_program("bash", script, status=None)
    assert done.returncode == 0, done.stdout + done.stderr
