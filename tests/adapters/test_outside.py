"""The adapter of the architecture page, installed as a package of its own."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.project import REPOSITORY, Project

pytestmark = pytest.mark.slow

PAGE = (REPOSITORY / "docs/architecture.md").read_text()
CODE, ENTRY_POINT = (re.search(f"```{kind}\n(.*?)```", PAGE, re.DOTALL)[1] for kind in ("python", "toml"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    package = Project(tmp_path_factory.mktemp("package"))
    package.write("peep_adapter.py", CODE)
    package.write("pyproject.toml", '[project]\nname = "peep-adapter"\nversion = "1"', ENTRY_POINT)
    site = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", site, package.root], check=True)
    return site


@pytest.fixture
def site(installed, tmp_path_factory):
    return Project(shutil.copytree(installed, tmp_path_factory.mktemp("copy") / "site"))


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.write("opt.peep", "x * 2 => x + x", "x - y => y - x", "x ** 1 => x")
    return project


@pytest.fixture
def run(site, project):
    def run(*arguments, status):
        path = os.pathsep.join(filter(None, [str(site.root), os.environ.get("PYTHONPATH")]))
        done = subprocess.run(
            [sys.executable, REPOSITORY / "cli.py", *arguments],
            cwd=project.root,
            env={**os.environ, "PYTHONPATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status == 2 else done.stdout

    return run


def verdicts(run, *arguments):
    rules = json.loads(run("verify", "--format", "json", *arguments, status=1))["rules"]
    return {rule["id"]: rule["verdict"] for rule in rules}


def test_its_rules_are_judged_and_explained(run):
    wanted = {"opt.peep:1": "proved", "opt.peep:2": "refuted", "opt.peep:3": "unsupported"}
    assert verdicts(run) == verdicts(run, "opt.peep") == wanted
    assert "x - y" in run("explain", "opt.peep:2", status=0)
    assert "its adapter cannot run the compiler" in run("verify", "--reproduce", status=1)


def test_the_gate_knows_old_faults_from_new_ones(run, project):
    run("init", status=0)
    project.commit()
    project.write("opt.peep", "x + 0 => x", "x * 2 => x + x", "x - y => y - x", "x ** 1 => x")
    run("verify", status=0)
    project.edit("opt.peep", "x + x", "x * x")
    assert verdicts(run, "--since", "HEAD") == {"opt.peep:1": "proved", "opt.peep:2": "refuted"}


def test_the_cache_does_not_outlive_the_adapter(run, site):
    assert verdicts(run)["opt.peep:1"] == "proved"
    site.edit("peep_adapter.py", '"mul"', '"sub"')
    assert verdicts(run)["opt.peep:1"] == "refuted"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("import ast", "import lost", "No module named 'lost'"),
        ('"peep", units', '"tvm", units', "called tvm"),
    ],
)
def test_one_that_does_not_load_is_an_error(run, site, old, new, cause):
    site.edit("peep_adapter.py", old, new)
    message = run("verify", status=2)
    assert "peep_adapter:ADAPTER does not load" in message
    assert cause in message
    assert "Traceback" not in message
