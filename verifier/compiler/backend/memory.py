"""Decides how inputs and the result are stored, and turns variables into the words that hold them."""

from ...ir.expr import Expr, cast, variable
from .context import Context, Pass
from .integers import machine_type
from .kernel import Buffer
from .lanes import lanes_of
from .program import Word, holder, row_words, word_type
from .templates import templates
from .widths import pair


def buffer_for(name: str, e: Expr, context: Context) -> Buffer:
    """Raises CannotCompile if the target cannot hold `e`."""
    element = e.type.element
    context.require_type(element)
    stored = machine_type(e, context) if element.kind == "int" else holder(element)
    return Buffer(name, e.type, stored, context.ranges.get(e))


def stored_words(e: Expr, output: Buffer) -> list[Expr]:
    """What goes into a row of the output."""
    lanes = [cast(output.stored, lane) for lane in (lanes_of(e) if e.type.lanes else [e])]
    if output.stored == word_type(output):
        return lanes
    return [templates("wide").call(half, lane) for lane in lanes for half in ("low", "high")]


class Loads(Pass):
    """Afterwards every variable is a word, and what an instruction holds in memory has a stored type."""

    def __init__(self, context: Context, inputs: dict[Expr, Buffer]) -> None:
        super().__init__(context)
        self._inputs = inputs
        self.words: dict[str, Word] = {}

    def _rewrite(self, e: Expr) -> Expr:
        if e in self._inputs:
            return self._load(self._inputs[e], 0)
        if e.op == "lane" and e.args[0] in self._inputs:
            return self._load(self._inputs[e.args[0]], e.args[1].value)
        if self._context.is_row_load(e):
            name = f"{e.args[1].value} as {e.type}"
            self.words[name] = Word(self._inputs[e.args[1]], 0)
            return variable(name, e.type)
        node = self._operands(e)
        if e.type.kind == "bool":
            return node
        if e.op == "concat":
            return node.with_args(tuple(cast(holder(e.type), lane) for lane in node.args))
        return cast(e.type, Expr("lane", holder(e.type), node.args)) if node.op == "lane" else node

    def _load(self, buffer: Buffer, lane: int) -> Expr:
        element, count = buffer.type.element, row_words(buffer) // buffer.type.lane_count.factor
        words = [self._word(buffer, lane * count + k) for k in range(count)]
        if count > 1:
            return cast(element, pair(buffer.stored, high=words[1], low=words[0]))
        if buffer.range or element.wraps:
            self._context.ranges[words[0]] = buffer.range or (element.lowest, element.highest)
        return cast(element, words[0])

    def _word(self, buffer: Buffer, position: int) -> Expr:
        name = f"{buffer.name}[{position}]"
        self.words[name] = Word(buffer, position)
        return variable(name, word_type(buffer))
