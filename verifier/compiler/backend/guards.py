"""A kernel computes both arms of a `select`, so an operation that may not be needed must not trap."""

from ...ir.expr import Expr, nodes
from ...ir.printer import shown_operands
from ...semantics.table import OPERATORS
from ..terms import BUILT_IN_CALLS, is_lazy, with_operands
from .context import Context


def guarded(root: Expr, context: Context) -> Expr:
    """`root`, in which every operation has a value wherever `root` has one. It has no `require`."""
    needed, done = _always_needed(root, context.guarded), dict[Expr, Expr]()

    def visit(e: Expr) -> Expr:
        if e in context.guarded:
            return e
        if e not in done:
            done[e] = guard(e)
        return done[e]

    def guard(e: Expr) -> Expr:
        if e.op == "call" and (context.lacks(e) or (e not in needed and _has_partial_body(e, context))):
            return visit(e.args[0])
        node = with_operands(e, [visit(arg) for arg in shown_operands(e)])
        if e.op != "require" and (e in needed or not _is_partial(node, context)):
            return node
        result = context.lower("guards", node, T=node.type, S=node.args[0].type)
        if result is None:
            raise context.missing(node)
        return result

    result = visit(root)
    context.guarded.update(context.new_nodes(result))
    return result


def body_of(call: Expr, context: Context) -> Expr:
    """The guarded body of a guarded call. The language's own functions compute nothing undefined."""
    if call.value in BUILT_IN_CALLS:
        context.guarded.update(context.new_nodes(call.args[0]))
    return guarded(call.args[0], context)


def _is_partial(e: Expr, context: Context) -> bool:
    """A lane number outside its vector needs no guard: it reads the first lane or the last."""
    domain = OPERATORS[e.op].domain if e.op in OPERATORS else None
    return domain is not None and context.analysis.bounds(domain(e)).low != 1


def _has_partial_body(call: Expr, context: Context) -> bool:
    if call.value in BUILT_IN_CALLS:
        return False
    return any(_is_partial(e, context) for e in nodes(call.args[0], outside=shown_operands(call)))


def _always_needed(root: Expr, known: set[Expr]) -> set[Expr]:
    """Nodes without whose value `root` has none."""

    def needs(e: Expr) -> tuple[Expr, ...]:
        if e in known:
            return ()
        if e.op == "select" and is_lazy(e):
            # As in `select(c, q - 1, q)`.
            first, second = ({arm, *needs(arm)} if not is_lazy(arm) else {arm} for arm in e.args[1:])
            return e.args[0], *(first & second)
        return e.args[:1] if e.op == "call" or is_lazy(e) else e.args

    return set(nodes(root, operands=needs))
