"""Makes up the nodes that a pattern matches."""

from collections.abc import Sequence
from typing import Any

from ....ir.types import BOOL
from ..library import Library
from ..operators import ARITIES, SHAPED
from ..patterns import Matched, allowed_dtypes, parts, repeated
from .nodes import Graph, Operand, admitted, is_same


def foreign_operation(library: Library, pattern: Any) -> str | None:
    """One that the pattern needs, and that is no operation on scalar values."""
    for each in parts(pattern):
        names = sorted(library.names[op] for op in each.op or ())
        if names and not any(name in ARITIES or name == "CONST" for name in names):
            return names[0]
    return None


class Match:
    def __init__(self, graph: Graph, pattern: Any) -> None:
        self._graph = graph
        self.named: dict[str, Operand] = {}
        self.matched: Matched = []
        type = graph.pick_type(admitted(graph, [pattern]))
        self.root = graph.operand(pattern.name or "u", type)
        self._impose(pattern, self.root, is_seen=False)

    def _impose(self, pattern: Any, node: Operand, is_seen: bool) -> None:
        """`is_seen` if the function gets a node above it, and so can tell the order of its operands."""
        graph = self._graph
        if getattr(pattern, "is_any", False):
            return self._impose(graph.choices.pick(pattern.src[0]), node, is_seen)
        self.matched.append((pattern, node))
        if getattr(pattern, "match_tag", None) is not None:
            graph.escape("matches a tag")
        if pattern.name and self.named.setdefault(pattern.name, node) is not node:
            self._need(is_same(self.named[pattern.name], node))
        if pattern.op is not None:
            if any(graph.library.names[op] in SHAPED for op in pattern.op):
                graph.limits["no operand is a vector or a tensor"] = None
            node.narrow(pattern.op)
            node.is_in_pattern = True
        if pattern.arg is not None:
            self._impose_argument(pattern.arg, node)
        self._need(allowed_dtypes(pattern) is None or node.dtype in allowed_dtypes(pattern))
        if pattern.src is not None:
            is_seen = is_seen or bool(pattern.name)
            operands = self._operands(pattern, node, is_seen)
            if node.sources is None:
                node.open(operands, self.named)
            for each, source in zip(operands, node.src, strict=True):
                self._impose(each, source, is_seen)

    def _operands(self, pattern: Any, node: Operand, is_seen: bool) -> Sequence[Any]:
        arity = ARITIES.get(self._graph.library.names[node.settle("matches the operands of")], 0)
        if each := repeated(pattern):
            return [each] * arity
        # Only the operands of a commutative operation may be taken in one order for all.
        is_symmetric = not is_seen and self._commutes(node)
        given = list(pattern.src[0] if is_symmetric else self._graph.choices.pick(pattern.src))
        is_exact = getattr(pattern, "strict_length", True)
        return given if is_exact else given + [self._graph.library.UPat()] * (arity - len(given))

    def _commutes(self, node: Operand) -> bool:
        name = self._graph.library.names[node.op]
        if name == "MAX":
            # Its first operand wins if the two are not ordered.
            return not node.value_type.is_float
        return name in ("ADD", "MUL", "AND", "OR", "XOR", "CMPNE", "CMPEQ")

    def _impose_argument(self, wanted: Any, node: Operand) -> None:
        library, type = self._graph.library, node.value_type
        if not node.is_open or library.names[node.settle("matches the argument of")] != "CONST":
            return self._need(node.arg is wanted or bool(node.arg == wanted))
        if wanted is library.invalid:
            node.argument = wanted
            if library.UOp.invalid().dtype is library.dtypes[BOOL]:
                node.dtype = library.dtypes[BOOL]
            return None
        self._need(isinstance(wanted, int | float))
        value = self._graph.choices.pick([0.0, -0.0]) if type.is_float and wanted == 0 else wanted
        node.argument = library.constant(value, node.dtype).arg
        return self._need(node.argument == wanted)

    def _need(self, holds: bool) -> None:
        if not holds:
            self._graph.abandon()
