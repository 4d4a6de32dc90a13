import importlib
import os

import pytest


def optional_module(name):
    """Without it, tests skip on a user's machine and fail in CI."""
    return importlib.import_module(name) if os.environ.get("CI") else pytest.importorskip(name)
