"""Gives vectors to the target's vector instructions, and computes the others one lane at a time."""

from ...ir.expr import Expr, literal
from ...ir.printer import shown_operands
from ...semantics import derived
from ...semantics.scalarize import FIRST, Index, Scalarizer
from ..terms import is_nan_choice, with_operands
from .context import Context, Pass, folded_scalar
from .guards import body_of, guarded
from .program import is_machine_type


class _Definition(Scalarizer):
    """Unfolds one operator by the meaning that proofs give it. Its operands stay vectors."""

    def lane(self, e: Expr, index: Index = FIRST) -> Expr:
        return derived.lane(e, index.expr) if e.type.lanes else e

    def lane_of(self, e: Expr, number: int) -> Expr:
        return self._lane(e, Index(literal(number)))

    def chosen_lane(self, vector: Expr, number: Expr) -> Expr:
        return self._concat(lanes_of(vector), number)


def lanes_of(vector: Expr) -> list[Expr]:
    return [derived.lane(vector, literal(k)) for k in range(vector.type.lane_count.factor)]


class LaneLowering(Pass):
    """Afterwards a vector is an input, an instruction, or a list of scalars that an instruction takes.

    A `lane` has a literal number, and reads an input or an instruction.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._vectors: dict[Expr, Expr] = {}

    def _rewrite(self, e: Expr) -> Expr:
        context = self._context
        if e.type.lanes:
            vector = self._vector(e)
            return vector if vector.op == "call" else derived.concat([self(x) for x in lanes_of(vector)])
        if is_nan_choice(e):
            return literal(0, e.type)
        if selected := self._select(e):
            return self(selected)
        if e.op == "lane":
            return self._lane(e)
        if context.is_row_load(e):
            return e
        if e.op == "reduce":
            return self._known(_Definition().lane_of(e, 0))
        if e.op == "call" and not self._stays_whole(e):
            return self(body_of(e, context))
        node = self._operands(e)
        # Splitting may have uncovered a pattern, such as a comparison of two bytes of the inputs.
        selected = None if node is e else self._select(node)
        return self(selected) if selected else node

    def _select(self, e: Expr) -> Expr | None:
        self._context.guarded.add(e)
        selected = self._context.select_before_lowering(e)
        return selected and guarded(selected, self._context)

    def _known(self, e: Expr) -> Expr:
        """Lowers what splitting a guarded node gave."""
        self._context.guarded.update(self._context.new_nodes(e))
        return self(e)

    def _stays_whole(self, call: Expr) -> bool:
        """Selection may have a rule for a call on scalars, and lowering has one for `satcast`."""
        scalars = [e.type for e in call.args if not e.type.lanes]
        if not all(map(is_machine_type, scalars)):
            return bool(call.value == "satcast")
        return len(scalars) == len(call.args) or self._context.is_instruction(call)

    def _vector(self, e: Expr) -> Expr:
        """A finished instruction, or an operator whose lanes are yet to be split."""
        if e not in self._vectors:
            if e in self._context.lowered:
                result = e
            elif selected := self._select(e):
                result = self._vector(selected)
            elif e.op != "call" or e.value == "satcast":
                result = e
            else:
                is_kept = self._stays_whole(e)
                result = self._operands(e) if is_kept else self._vector(body_of(e, self._context))
            if result.op == "call" and result.value == "satcast":
                result = derived.concat([self._split(result, lane) for lane in lanes_of(result)])
            self._vectors[e] = self._vectors[result] = result
        return self._vectors[e]

    def _lane(self, e: Expr) -> Expr:
        vector, number = e.args[0], self(e.args[1])
        if number.op != "lit":
            return self._known(_Definition().chosen_lane(vector, number))
        # Only a lane that is not needed can be outside its vector.
        number = literal(min(max(number.value, 0), vector.type.lane_count.factor - 1))
        vector = self._vector(vector)
        lane = with_operands(e, (vector, number))
        if is_nan_choice(vector):
            return literal(0, e.type)
        return lane if vector.op in ("var", "call") else self._known(self._split(vector, lane))

    def _split(self, vector: Expr, lane: Expr) -> Expr:
        operand = shown_operands(vector)[-1 if vector.op == "select" else 0].type.element
        subject = vector.type.element if vector.op in ("cast", "call") else operand
        result = self._context.lower("vectors", lane, T=subject, S=operand)
        return folded_scalar(result or _Definition().lane_of(vector, lane.args[1].value))
