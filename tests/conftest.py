import os
import shutil
import sysconfig

import pytest

from ruleproof.compiler.loader import load
from ruleproof.prover import solver
from ruleproof.support import toolchains
from ruleproof.support.limits import lift_limits
from ruleproof.support.targets import TARGETS
from tests.support import solving
from tests.support.files import REPOSITORY
from tests.support.project import HOSTILE, HOSTILE_FILE, OTHER_WRONG, RIGHT, WRONG, WRONG_IN_LANE_2, Project

_NEEDS = {
    "cuda": [toolchains.NVRTC],
    "opencl": [toolchains.PYOPENCL, toolchains.OPENCL_DEVICE],
    "xtensa": [toolchains.XTENSA_GCC, toolchains.QEMU_XTENSA],
}


def pytest_sessionstart():
    """Most tests call below the entries, which would do this."""
    lift_limits()


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("RULEPROOF_CACHE", str(folder))
    return folder


@pytest.fixture
def shared_cache(private_cache, pytestconfig, monkeypatch):
    """For tests that load the shipped rules, so that those are proved once and not in each test."""
    monkeypatch.setenv("RULEPROOF_CACHE", str(pytestconfig.cache.mkdir("proofs")))


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def toolchain():
    """Returns what was found. Without it, a test skips on a user's machine and fails in CI."""

    def need(found, package):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {package}")
        return found

    return need


@pytest.fixture(autouse=True, scope="module")
def fresh_solver_contexts():
    """Z3's memory limit is for the whole process, and a context that is kept only grows."""
    yield
    solver._shared_context.cache_clear()
    solving._context.cache_clear()


@pytest.fixture
def rules(shared_cache):
    return load()


@pytest.fixture
def added(shared_cache, tmp_path):
    """Loads the text of a rules file."""

    def load_text(text, **options):
        path = tmp_path / "added.rules"
        path.write_text(text)
        return load([path], **options)

    return load_text


@pytest.fixture(params=TARGETS)
def target(request, toolchain):
    """Each target, where its kernels can run."""
    for needed in _NEEDS.get(request.param, ()):
        toolchain(needed.find(), needed.package)
    return request.param


@pytest.fixture(scope="session")
def llc_18(toolchain):
    """It has the fault in byte comparisons."""
    installed = shutil.which(REPOSITORY / ".llvm18/bin/llc") or shutil.which("llc-18")
    return toolchain(installed, "conda-forge's llvm-tools 18 in .llvm18, as .ci/run installs it")


@pytest.fixture(scope="session")
def llc_19(toolchain):
    return toolchain(shutil.which("llc-19"), "Debian's llvm-19")


@pytest.fixture(scope="session")
def llc_22(toolchain):
    return toolchain(shutil.which("llc-22"), "Debian's llvm-22")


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
