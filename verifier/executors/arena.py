"""Lays the buffers of many launches out in one block of memory."""

from collections.abc import Sequence

from .interface import Launch

# That of the widest OpenCL vector.
_ALIGNMENT = 128


class Arena:
    def __init__(self, launches: Sequence[Launch]) -> None:
        self.data = bytearray(_ALIGNMENT)
        # For each launch a C statement that calls it, given a byte pointer `data` and a macro BUFFER.
        self.calls: list[str] = []
        self._results: list[slice] = []
        for launch in launches:
            self._add(launch)

    def _add(self, launch: Launch) -> None:
        arguments = []
        for position, argument in enumerate(launch.arguments):
            if isinstance(argument, int):
                arguments.append(f"{argument}u")
                continue
            start = len(self.data)
            self.data += argument + bytes(-len(argument) % _ALIGNMENT)
            arguments.append(f"BUFFER(data + {start})")
            if position == launch.result:
                self._results.append(slice(start, start + len(argument)))
        self.calls.append(f"{launch.entry}({', '.join(arguments)});")

    def results(self, data: bytes) -> list[bytes]:
        """Each launch's result, given the block as the launches left it."""
        return [data[part] for part in self._results]
