"""What a `UPat` holds, in any revision."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .library import UOp

# The parts of a pattern, each with its node.
Matched = list[tuple[Any, UOp]]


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


def alignments(pattern: Any, node: UOp, named: Mapping[str, UOp]) -> Iterator[Matched]:
    """Each way in which the pattern matches the node with these names."""
    if named.get(pattern.name, node) is not node or not pattern.match(node, {}):
        return
    if getattr(pattern, "is_any", False):
        for alternative in pattern.src[0]:
            yield from alignments(alternative, node, named)
        return
    for order in pattern.src or [()]:
        below = (alignments(each, source, named) for each, source in zip(order, node.src, strict=False))
        for chosen in itertools.product(*below):
            yield [(pattern, node), *itertools.chain(*chosen)]


def signature_of(pattern: Any, matched: Matched) -> str:
    """The types of a match, in whichever order its operands stand."""
    positions = {id(each): position for position, each in enumerate(parts(pattern))}
    types = {(positions[id(each)], node.dtype.name) for each, node in matched if id(each) in positions}
    return " ".join(f"{position}:{name}" for position, name in sorted(types))


def transfer_signature(node: UOp) -> str:
    return " ".join([node.op.name, *(each.dtype.name.replace(" ", "_") for each in (node, *node.src))])
