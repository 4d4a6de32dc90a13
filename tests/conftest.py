import os

import pytest

from ruleproof.prover import solver
from tests.semantics import solving


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("RULEPROOF_CACHE", str(folder))
    return folder


@pytest.fixture
def shared_cache(private_cache, pytestconfig, monkeypatch):
    """For tests that load the shipped rules, so that those are proved once and not in each test."""
    monkeypatch.setenv("RULEPROOF_CACHE", str(pytestconfig.cache.mkdir("proofs")))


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
