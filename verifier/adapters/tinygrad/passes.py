"""tinygrad's passes, each as the Python that makes `rewritten` of `expr`."""

SYMBOLIC, INDEX, DECOMPOSE, PTX = "sym", "index", "decompose", "ptx"
_SIMPLIFYING = """\
from tinygrad.uop.ops import graph_rewrite
from tinygrad.uop.symbolic import sym
rewritten = graph_rewrite(expr, sym)"""
PASSES = {
    SYMBOLIC: _SIMPLIFYING,
    # The same, with `weakint` for the type of indices.
    INDEX: _SIMPLIFYING,
    DECOMPOSE: """\
from tinygrad.codegen.decomp.op import get_late_rewrite_patterns, get_simplifying_rewrite_patterns
from tinygrad.uop.ops import graph_rewrite
from tinygrad.uop.symbolic import symbolic_simple
early = symbolic_simple + get_simplifying_rewrite_patterns(tuple(Ops))
rewritten = graph_rewrite(graph_rewrite(expr, early), early + get_late_rewrite_patterns(tuple(Ops), True))""",
}
