"""`pytest --ruleproof`. pytest imports this module in every run, so it imports little itself."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    text = "collect each rule of a .rules file, and each .case file, as a test"
    parser.getgroup("ruleproof").addoption("--ruleproof", action="store_true", help=text)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("ruleproof"):
        from .pytest_items import Collection

        config.pluginmanager.register(Collection())
