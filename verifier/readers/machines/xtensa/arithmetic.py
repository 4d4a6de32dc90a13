"""Applies the `def`s of `use xtensa` to the bits that registers hold."""

from functools import cache, lru_cache

from ....ir.expr import FALSE, Expr, NanBits, call, nodes, rebuilder, variable
from ....ir.rule import Unsupported
from ....semantics.conversions import float_fits
from ...definitions import assumptions, call_definition, instruction_set
from ..state import State
from ..words import build, convert, from_bits, simplified, unsigned, word
from .instructions import SAR, Instruction, Register, immediate, parameter_types

# A shift after the usual instruction has a `def` for the pair, which is easier on the solver.
_PAIRS = {
    ("SSL", "SLL_SAR"): "SLL",
    ("SSL", "SRC_SAR"): "SRC_LEFT",
    **{(setter, f"{name}_SAR"): name for setter in ("SSR", "SSAI") for name in ("SRL", "SRA", "SRC")},
}
_DIVISIONS = ("truncdiv", "truncmod")


def is_routine(name: str) -> bool:
    """Whether a `def` stands for this function of the C runtime."""
    return name.startswith("__") and name in instruction_set("xtensa").definitions


@cache
def _template(definition: str) -> tuple[tuple[Expr, ...], Expr]:
    """Its parameters and its body, with no call but to name an `assume`."""
    parameters = tuple(variable(f"${k}", type) for k, type in enumerate(parameter_types(definition)))
    whole = call_definition("xtensa", definition, *parameters)
    body = simplified(rebuilder(lambda e: e.args[0] if e.op == "call" else e, {})(whole))
    return parameters, call(definition, body) if assumptions("xtensa", whole) else body


@cache
def _divides(definition: str) -> bool:
    return any(e.op in _DIVISIONS for e in nodes(_template(definition)[1]))


@lru_cache(maxsize=1 << 12)
def _is_encoded(definition: str, immediates: tuple[Expr, ...]) -> bool:
    """Immediates are the last parameters."""
    parameters, body = _template(definition)
    known = dict(zip(reversed(parameters), reversed(immediates), strict=False))
    return not any(e.op == "require" and simplified(e.args[0], known) is FALSE for e in nodes(body))


class Arithmetic:
    def __init__(self) -> None:
        # For each value that the shift register has had, the `def` that gave it and its operand.
        self._setters: dict[Expr, tuple[str, Expr]] = {}
        self._nan_bits: dict[Expr, Expr] = {}

    def value(self, instruction: Instruction, state: State) -> Expr:
        name, destination, sources = instruction
        operands = [state.read(each) if isinstance(each, Register) else immediate(each) for each in sources]
        given = [each for each in sources if isinstance(each, str)]
        if name == "MOVI":
            # The assembler loads a larger number from a literal.
            return operands[0]
        if given and not _is_encoded(name, tuple(operands[-len(given) :])):
            raise Unsupported(f"{name} with {', '.join(given)}, which has no encoding")
        if sources[-1] == SAR:
            setter, amount = self._setters.get(operands[-1], ("", operands[-1]))
            if pair := _PAIRS.get((setter, name)):
                name, operands[-1] = pair, amount
        result = self.apply(name, operands, state)
        if destination == SAR:
            self._setters[result] = name, operands[0]
        return result

    def apply(self, definition: str, operands: list[Expr], state: State) -> Expr:
        """The operands and the result are unsigned."""
        parameters, body = _template(definition)
        typed = [from_bits(p.type, operand) for p, operand in zip(parameters, operands, strict=True)]
        result = simplified(body, dict(zip(parameters, typed, strict=True)))
        bits = unsigned(result.type.bits)
        if _divides(definition):
            # It traps even if nothing uses the result.
            state.demand(build("ne", operands[1], word(0, operands[1].type.bits)), "it divides by zero")
        if definition.startswith("__fix"):
            fits, anything = float_fits(typed[0], result.type), state.execution.arbitrary(bits.bits)
            return build("select", fits, convert(bits, result), anything)
        if not result.type.is_float:
            return convert(bits, result)
        fresh = variable(NanBits(f"bits of NaN {len(self._nan_bits) + 1}"), bits)
        return Expr("float_bits", bits, (result, self._nan_bits.setdefault(result, fresh)))
