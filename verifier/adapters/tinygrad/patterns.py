"""What a `UPat` holds, in any revision."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .library import UOp


def allowed_dtypes(pattern: Any) -> Any:
    return pattern.match_dtype if hasattr(pattern, "match_dtype") else pattern.dtype


def repeated(pattern: Any) -> Any:
    """The pattern that every operand must match, if it has one."""
    return next(pattern.src[0]) if pattern.src and isinstance(pattern.src[0], itertools.repeat) else None


def operands(pattern: Any) -> list[Any]:
    return [each] if (each := repeated(pattern)) else list(next(iter(pattern.src or ()), ()))


def parts(pattern: Any) -> Iterator[Any]:
    yield pattern
    for each in operands(pattern):
        yield from parts(each)


def described(pattern: Any) -> str:
    """Text that tells patterns apart, in every process."""
    ops, dtypes = sorted(op.name for op in pattern.op or ()), sorted(map(repr, allowed_dtypes(pattern) or ()))
    form = len(pattern.src or ()), bool(repeated(pattern)), getattr(pattern, "strict_length", True)
    return repr((ops, dtypes, pattern.arg, pattern.name, form, *map(described, operands(pattern))))


def known_as(pattern: Any, function: Callable[..., Any]) -> str:
    code = function.__code__
    place = f"{Path(code.co_filename).resolve()}:{code.co_firstlineno}"
    return f"{place} {function.__defaults__} {described(pattern)}"


def signature_of(root: UOp, named: Mapping[str, UOp]) -> str:
    """The types of a match."""
    return " ".join([root.dtype.name, *(f"{name}:{named[name].dtype.name}" for name in sorted(named))])


def transfer_signature(node: UOp) -> str:
    return " ".join([node.op.name, *(each.dtype.name for each in (node, *node.src))])
