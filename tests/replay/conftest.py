import pytest
from click.testing import CliRunner

from ruleproof.commands import main


@pytest.fixture
def ruleproof():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
