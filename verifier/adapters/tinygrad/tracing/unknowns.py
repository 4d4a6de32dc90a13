"""Stand-ins for values of which nothing is known. To ask anything of one ends the path."""

from typing import Any

from .path import running


class Unknown:
    def __init__(self, what: str, unlike: tuple[Any, ...] = ()) -> None:
        """It can only be told from the objects in `unlike`."""
        self._what, self._unlike = what, unlike

    def __bool__(self) -> bool:
        running().escape(f"reads {self._what}")

    def __eq__(self, other: object) -> bool:
        return not any(other is each for each in self._unlike) and bool(self)

    def _read(self, *_: Any) -> Any:
        return bool(self)

    __hash__ = __repr__ = __getattr__ = __contains__ = __getitem__ = __len__ = _read
    # `isinstance` asks for this.
    __class__ = property(_read)
