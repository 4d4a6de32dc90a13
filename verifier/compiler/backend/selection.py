"""Lowers an expression, and covers it with a target's instructions from the root down."""

from collections.abc import Sequence

from ...ir.expr import Cycle, Expr, nodes
from ...ir.printer import shown_nodes, shown_operands
from ..terms import with_operands
from .context import Context
from .guards import body_of, guarded
from .integers import Integers
from .kernel import Buffer
from .lanes import LaneLowering
from .memory import Loads
from .program import INSTRUCTION, REINTERPRETATIONS, is_machine_type
from .widths import Widths

# A floor division of 64 bits takes about 300 on Xtensa.
_STEPS_PER_NODE = 1000
_STRUCTURE = frozenset({"var", "lit", "concat", "lane", *REINTERPRETATIONS})


class Selector:
    def __init__(self, context: Context, inputs: dict[Expr, Buffer]) -> None:
        self._context = context
        self.loads = Loads(context, inputs)
        self._passes = (LaneLowering(context), self.loads, Integers(context), Widths(context))
        self._forms: dict[Expr, Expr] = {}
        self._steps_left = 0

    def select(self, roots: Sequence[Expr]) -> tuple[Expr, ...]:
        """Expressions that hold only what an emitter prints."""
        lowered = [self._lower(guarded(root, self._context)) for root in roots]
        self._steps_left = _STEPS_PER_NODE * len(self._context.lowered)
        try:
            order = nodes(*lowered, operands=lambda e: _operands(self._form(e)))
        except Cycle:
            raise self._context.unsettled() from None
        selected: dict[Expr, Expr] = {}
        for e in order:
            form = self._forms[e]
            operands = (selected.get(arg, arg) for arg in shown_operands(form))
            selected[e] = self._context.tidied(with_operands(form, operands))
        return _without_bodies([selected[e] for e in lowered])

    def _lower(self, e: Expr) -> Expr:
        """`e`, which is guarded, on scalars of machine types and on the vectors of instructions."""
        context = self._context
        is_plain = all(
            is_machine_type(part.type) and part.op != "var"
            for part in shown_nodes(e, outside=context.lowered)
        )
        # Most results of selection rules need only their constants folded, which any pass does.
        for lower in self._passes[-1:] if is_plain else self._passes:
            e = lower(e)
        made = shown_nodes(e, outside=context.lowered)
        context.lowered.update(made)
        context.guarded.update(made)
        return e

    def _form(self, start: Expr) -> Expr:
        """`start` with an instruction at its root, or with a node that needs none."""
        context, chain = self._context, [start]
        while (e := chain[-1]) not in self._forms and not self._is_final(e):
            self._steps_left -= 1
            if self._steps_left < 0:
                raise context.unsettled()
            if result := context.select(e):
                chain.append(self._lower(guarded(result, context)))
            elif e.op == "call":
                chain.append(self._lower(body_of(e, context)))
            else:
                raise context.missing(e)
        self._forms |= dict.fromkeys(chain, self._forms.get(e, e))
        return self._forms[start]

    def _is_final(self, e: Expr) -> bool:
        for part in (e, *shown_operands(e)):
            self._context.require_type(part.type.element)
        return e.op in _STRUCTURE or self._context.is_instruction(e)


def _operands(form: Expr) -> tuple[Expr, ...]:
    """The machine picks the bits of a NaN, so `float_bits` loses the operand that stands for that choice."""
    return form.args[:1] if form.op in REINTERPRETATIONS else shown_operands(form)


def _without_bodies(roots: Sequence[Expr]) -> tuple[Expr, ...]:
    bare: dict[Expr, Expr] = {}
    for e in nodes(*roots, operands=_operands):
        operands = tuple(bare[arg] for arg in _operands(e))
        bare[e] = Expr(INSTRUCTION if e.op == "call" else e.op, e.type, operands, e.value)
    return tuple(bare[e] for e in roots)
