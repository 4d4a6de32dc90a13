"""What the fuzzer asks of LLVM in order to validate functions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random

from ....fuzz.editing import edited
from ....ir.expr import Expr, variable, variables
from ....ir.rule import Compiled, Unsupported
from ....ir.types import Type
from ....replay.trials.compiler import Compiler
from ..lowering import lowered
from ..programs import find_llc
from ..terms import functions_text, instruction
from ..validation.compiling import check_stage, compiled
from ..validation.intrinsics import intrinsic_name
from ..validation.module import Module, one_function
from ..validation.parser import TERMINATORS, parse_function
from ..validation.syntax import FLOATS
from .generator import WIDTHS, Generator
from .simpler import simpler_terms

# What an argument goes through on its way to the instructions under test.
_PASSAGES = ("add", "xor")


class LlcFunctions:
    def __init__(self, compiler: Compiler, target: str, types: frozenset[Type] | None) -> None:
        self._program, self._release = find_llc(compiler.program)
        self._stage, self._seconds = (target,), compiler.seconds
        check_stage(self._program, self._stage)
        self._widths = sorted({type.bits for type in types}) if types else WIDTHS
        # Xtensa leaves floats to its runtime.
        self._floats = (
            [] if types or target != "ptx" else [FLOATS[name] for name in ("half", "float", "double")]
        )

    def composed(self, random: Random) -> Expr:
        return Generator(random, self._release, self._widths, self._floats).composition()

    def spelled(self, shape: Expr, random: Random) -> Expr | None:
        with suppress(Unsupported):
            return Generator(random, self._release, self._widths, self._floats).variant(lowered(shape))
        return None

    def compiled(self, functions: Sequence[Expr]) -> list[Compiled]:
        module = Module(functions_text({f"f{k}": _passable(term) for k, term in enumerate(functions)}))
        return [*compiled(module, self._program, self._stage, self._seconds)]

    def recompiled(self, source: str) -> Compiled:
        return compiled(one_function(source), self._program, self._stage, self._seconds)[0]

    def simpler(self, function: Expr) -> Iterator[Expr]:
        return simpler_terms(function)

    def cause(self, source: str) -> str:
        """The instructions of the function, without their flags and types. The last comes first."""
        function = parse_function(source)
        arguments = {parameter.value for parameter in function.parameters}
        last, *others = [
            each for block in function.blocks.values() for each in block if each.opcode not in TERMINATORS
        ][::-1] or [next(iter(function.blocks.values()))[-1]]
        inner = [
            each
            for each in others
            if each.opcode not in _PASSAGES
            or any(operand.value not in arguments for operand in each.operands)
        ]
        first, *rest = dict.fromkeys(intrinsic_name(each.opcode) for each in (last, *inner))
        return f"the code of `{first}`" + f" after {', '.join(f'`{name}`' for name in sorted(rest))}" * bool(
            rest
        )


def _passable(term: Expr) -> Expr:
    """A vector of odd lanes has no settled layout, so it is passed as one of whole bytes."""

    def passed(type: Type) -> Type:
        return type._replace(bits=max(8, 1 << (type.bits - 1).bit_length())) if type.lanes else type

    odd = [v for v in variables(term) if passed(v.type) != v.type]
    term = edited(term, {v: instruction("trunc", v.type, variable(v.value, passed(v.type))) for v in odd})
    return term if passed(term.type) == term.type else instruction("zext", passed(term.type), term)
