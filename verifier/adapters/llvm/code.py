"""Runs the C++ of predicates and transforms, as the body of the function that TableGen puts it in."""

from functools import cache
from typing import NamedTuple

from ...ir.expr import Expr, all_of
from ...ir.rule import Unsupported
from ...ir.source import InputError, Source
from ...readers.cpp.checkout import Checkout
from ...readers.cpp.executor import Executor
from ...readers.cpp.flow import FAULT, STOP
from ...readers.cpp.logic import choose
from ...readers.cpp.program import Program
from ...readers.cpp.results import first_unknown, where_taken
from ...readers.cpp.syntax import Function
from ...readers.cpp.tokens import partners, tokenize
from ...readers.cpp.values import Choice, Pointer, Value, constant
from .constants import method
from .modes import Modes
from .selection_dag import MatchedNode, SelectionDag, TargetConstant

# Only a declaration tells `isInt<8>(x)` from two comparisons.
_TEMPLATES = "template <unsigned N> bool isInt(int64_t x); template <unsigned N> bool isUInt(uint64_t x);"


class UndefinedCpp(NamedTuple):
    """Where the C++ does something undefined."""

    condition: Expr
    why: str


class CppSnippets:
    def __init__(self, subject: MatchedNode, modes: Modes) -> None:
        self._library = SelectionDag(subject, modes)
        self.ignores_zero_sign = self._library.ignores_zero_sign
        self.faults: list[UndefinedCpp] = []

    def predicate(self, text: str, immediate: str) -> Expr:
        """`immediate` is the C++ type of `Imm`, if the code has it."""
        if not immediate:
            return self._run("bool code(auto N)", text)
        value: Value = self._library.constant()
        value = method(value, "getSExtValue") if immediate == "int64_t" else value
        if value is None:
            raise Unsupported("C++ that takes an int64_t from a constant that is none")
        return self._run(f"bool code(auto N, {immediate} Imm)", text, value)

    def transform(self, text: str) -> Expr:
        return self._run("SDValue code(auto N)", text)

    def _run(self, header: str, text: str, *operands: Value) -> Expr:
        function, program = _parsed(header, text)
        node = Pointer(constant(self._library.subject))
        jumps = Executor(program, self._library).outcomes(function, [node, *operands])
        returns: list[tuple[Expr, Expr]] = []
        for jump, condition in where_taken(jumps):
            if origin := first_unknown(*jump.guards, jump.value):
                raise Unsupported(f"the C++ `{origin}`")
            if jump.target is FAULT:
                self.faults.append(UndefinedCpp(condition, f"the C++ `{jump.node}` {jump.value}"))
            elif jump.target is STOP:
                raise Unsupported(f"the C++ `{jump.node}`, which may stop LLVM")
            else:
                returns.append((all_of(jump.guards), _number(jump.value)))
        if not returns:
            raise Unsupported(self.faults[-1].why)
        result = returns.pop()[1]
        for guard, value in reversed(returns):
            result = _either(guard, value, result)
        return result


def _number(value: Value) -> Expr:
    match value:
        case Choice(condition, then, otherwise):
            return _either(condition, _number(then), _number(otherwise))
        case TargetConstant(number) | (Expr() as number):
            return number
    raise Unsupported("C++ that returns nothing")


def _either(condition: Expr, a: Expr, b: Expr) -> Expr:
    if a.type != b.type:
        raise Unsupported(f"C++ that returns both {a.type} and {b.type}")
    return choose(condition, a, b)


@cache
def _parsed(header: str, text: str) -> tuple[Function, Program]:
    source = Source("<pattern>", f"{_TEMPLATES} {header} {{{text}\n}}")
    try:
        tokens = tokenize(source)
        opening = next(k for k, token in enumerate(tokens) if token.text == "{")
        if partners(tokens)[opening] == len(tokens) - 1 and all(t.kind != "directive" for t in tokens):
            program = Checkout(()).program(source)
            return next(each for each in program.own.functions() if each.name == "code"), program
    except InputError as error:
        raise Unsupported(f"the C++ `{' '.join(text.split())}`: {error.message}") from None
    raise Unsupported(f"the C++ `{' '.join(text.split())}`")
