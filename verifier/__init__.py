"""The public Python API of ruleproof, which docs/api.md describes.

Only the names in `__all__` are stable. The submodules are private, but for what an adapter needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """The command line and the pytest plugin start without the compiler."""
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        return getattr(import_module(".api", __name__), name)

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
