import os
import sysconfig

import pytest

from tests.gate.project import HOSTILE, HOSTILE_FILE, OTHER_WRONG, RIGHT, WRONG, WRONG_IN_LANE_2, Project


@pytest.fixture
def project(tmp_path, monkeypatch, shared_cache):
    root = tmp_path / "a projéct"
    root.mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    return Project(root)


@pytest.fixture
def mixed(project):
    """One rule of each status, with awkward text in a path, a comment and a waiver."""
    project.write(
        "a.rules", f"{RIGHT}  example a + 0 => a where a: i8", WRONG, f'{OTHER_WRONG}  waive "{HOSTILE}"'
    )
    project.run("init", status=0)
    project.write(HOSTILE_FILE, WRONG_IN_LANE_2.replace("i8\n", f"i8 # {HOSTILE} \x1b[2J\n"))
    return project
