import json

import pytest
from click.testing import CliRunner

from ruleproof.commands import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ruleproof():
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def report(ruleproof):
    return lambda *words: json.loads(ruleproof("verify", "--format", "json", *words).stdout)
