"""What is built and installed, tried as a user would: outside the checkout, in an environment of its own."""

import json
import os
import shutil
import sys
import sysconfig
import tarfile
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.version import Version

from tests.support.command_line import run_program
from tests.support.files import REPOSITORY, contents, write_files
from tests.support.project import RIGHT, WRONG

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_empty_folder", "shared_cache")]

FOLDERS = {"verifier": "ruleproof", "rules": "ruleproof/rules", "corpus": "ruleproof/corpus"}

USERS_PROGRAM = """\
import ruleproof
from ruleproof import *

report: Report = ruleproof.verify("a.rules", jobs=1)
print(report.passed, simplify("floormod(i, 8)", {"i": "int in [0, 7]"}).result, *sorted(TARGETS))
"""


def run(*command, **options):
    """Neither the checkout nor a repository around the test can be reached through the environment."""
    kept = {
        name: text for name, text in os.environ.items() if not name.startswith(("PYTHON", "MYPY", "GIT_"))
    }
    return run_program(*command, env=kept | {"GIT_CONFIG_GLOBAL": os.devnull}, **options).stdout


def build(kind, source, folder):
    code = f"import sys; from setuptools.build_meta import build_{kind} as build; build(sys.argv[1])"
    run(sys.executable, "-c", code, folder, cwd=source)
    (built,) = folder.iterdir()
    return built


def unpacked(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def install(requirement, folder):
    """Returns the folder of the environment's programs."""
    venv.create(folder, symlinks=True)
    # A folder named in a .pth file lends its packages, and not its own .pth files: so no editable ruleproof.
    lent = [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    Path(sysconfig.get_path("purelib", "venv", {"base": folder}), "lent.pth").write_text("\n".join(lent))
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--ignore-installed"]
    run(folder / "bin/python", "-m", "pip", "install", *options, "--no-compile", requirement, cwd=folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def repository(tmp_path_factory, toolchain):
    """The working tree as one commit, so that a build leaves nothing in the checkout."""
    found = [Version(each.version) for each in metadata.distributions(name="setuptools")]
    toolchain(found and found[0].major >= 77, "setuptools 77, as the dev extra installs it")
    folder = tmp_path_factory.mktemp("source") / "repository"
    shutil.copytree(REPOSITORY, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "*-info"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "--all"], [*identity, "commit", "--message=All"]):
        run("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    return build("wheel", repository, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("environment"))


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    return install(f"git+{repository.as_uri()}", tmp_path_factory.mktemp("environment"))


@pytest.fixture(params=["from_wheel", "from_git"])
def programs(request):
    return request.getfixturevalue(request.param)


def test_the_wheel_holds_the_code_and_its_data_under_one_name(wheel, repository):
    files = unpacked(wheel)
    information = "-".join(wheel.name.split("-")[:2]) + ".dist-info"
    assert {name.partition("/")[0] for name in files} == {"ruleproof", information}
    expected = {f"{to}/{name}" for folder, to in FOLDERS.items() for name in contents(repository / folder)}
    assert {name for name in files if name.startswith("ruleproof/")} == expected
    assert {"ruleproof/py.typed", "ruleproof/report/page/page.html"} <= expected
    assert b"[pytest11]\nruleproof = ruleproof." in files[f"{information}/entry_points.txt"]


def test_the_sdist_builds_the_same_wheel(wheel, repository, tmp_path):
    # A clone, since setuptools would also pack whatever an earlier build has listed.
    run("git", "clone", repository, "clone")
    with tarfile.open(build("sdist", "clone", tmp_path / "sdist")) as archive:
        files = {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
    (source,) = write_files(tmp_path / "unpacked", files).iterdir()
    assert unpacked(build("wheel", source, tmp_path / "wheel")) == unpacked(wheel)


def test_verify_reads_the_shipped_rules_and_a_users_own(programs, tmp_path):
    where = run(programs / "python", "-c", "import ruleproof; print(ruleproof.__file__)")
    assert Path(where).is_relative_to(programs.parent)
    verify = [programs / "ruleproof", "verify", "--format", "json", "--jobs", 1]
    (shipped,) = json.loads(run(*verify, "--only", "add_zero"))["rules"]
    assert shipped["verdict"] == "proved"
    assert Path(shipped["file"]).resolve().is_relative_to(programs.parent)
    write_files(tmp_path, {"a.rules": f"use ptx\n{RIGHT}{WRONG}"})
    own = json.loads(run(*verify, "a.rules", "--report", "html=a.html", status=1))["rules"]
    assert [(rule["id"], rule["verdict"]) for rule in own] == [("add_zero", "proved"), ("halve", "refuted")]
    assert "halve" in Path("a.html").read_text(encoding="utf-8")


def test_replay_finds_the_shipped_corpus(programs):
    cases = json.loads(run(programs / "ruleproof", "replay", "--format", "json"))["cases"]
    assert len(cases) == len(list((REPOSITORY / "corpus").rglob("*.case")))
    assert {case["status"] for case in cases} == {"passed"}


def test_the_plugin_does_no_harm_to_a_project_with_a_verifier_of_its_own(programs, tmp_path):
    test = (
        "import verifier\n"
        "def test_own(pytestconfig):\n"
        "    assert verifier.OWNER == 'user'\n"
        "    plugin = pytestconfig.pluginmanager.get_plugin('ruleproof')\n"
        f"    assert plugin.__file__.startswith({str(programs.parent)!r})\n"
    )
    write_files(tmp_path, {"verifier.py": "OWNER = 'user'", "test_own.py": test, "a.rules": RIGHT})
    assert "2 passed" in run(programs / "python", "-m", "pytest", "--ruleproof")
    assert "1 passed" in run(programs / "python", "-m", "pytest")


def test_a_users_program_runs_and_mypy_knows_its_types(from_wheel, tmp_path):
    slips = "import ruleproof\ncount: int = ruleproof.simplify('1').result\nruleproof.simplfy('1')\n"
    write_files(tmp_path, {"right.py": USERS_PROGRAM, "slips.py": slips, "a.rules": RIGHT})
    assert run(from_wheel / "python", "right.py") == "True i cuda opencl ptx xtensa\n"
    output = run(from_wheel / "python", "-m", "mypy", "--strict", "right.py", "slips.py", status=1)
    errors = [line.partition(": error")[0] for line in output.splitlines() if ": error" in line]
    assert errors == ["slips.py:2", "slips.py:3"], output
