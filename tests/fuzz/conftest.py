import pytest


@pytest.fixture(autouse=True)
def in_an_empty_project(shared_cache, in_empty_folder, tmp_path):
    (tmp_path / "no cases").mkdir()
