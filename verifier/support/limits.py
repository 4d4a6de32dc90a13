"""Lifts some of Python's limits, but only while our code runs."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import TypeVar

from ..ir.expr import MAX_DEPTH

T = TypeVar("T")
# Passes recurse, at a few frames for each level of an expression.
_FRAMES = 24 * MAX_DEPTH
# Readers and proofs make many small objects and few cycles, so the collector need not run often.
_YOUNG_OBJECTS = 100_000

# The limits belong to the whole process, so the last thread to leave puts them back.
_lock, _restore, _users = Lock(), ExitStack(), 0


def lift_limits() -> None:
    """For good, so only in a process of our own."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
    # A product of a few literals can pass the usual 4,300 digits.
    sys.set_int_max_str_digits(0)
    gc.set_threshold(_YOUNG_OBJECTS)


@contextmanager
def lifted_limits() -> Iterator[None]:
    global _users
    with _lock:
        if not _users:
            _restore.callback(sys.setrecursionlimit, sys.getrecursionlimit())
            _restore.callback(sys.set_int_max_str_digits, sys.get_int_max_str_digits())
            _restore.callback(gc.set_threshold, *gc.get_threshold())
        lift_limits()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _restore.close()


def with_room_for_frames(call: Callable[[], T]) -> T:
    """CPython maps 16 KB for frames whenever a call passes the end of the last, and unmaps it on return.

    A frame of just over 1 MB makes it map 2 MB once. Forked workers inherit that.
    """
    return call()


with_room_for_frames.__code__ = with_room_for_frames.__code__.replace(co_stacksize=2**17)
