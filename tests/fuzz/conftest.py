import pytest


@pytest.fixture(autouse=True)
def in_an_empty_project(shared_cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "no cases").mkdir()
