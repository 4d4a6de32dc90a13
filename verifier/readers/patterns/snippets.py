"""Reads one expression that stands outside any function: a guard, or a line of a plain file of rules."""

from collections.abc import Mapping
from functools import cache

from ...ir.expr import Expr
from ...ir.source import Source
from ..cpp.checkout import Checkout
from ..cpp.executor import Executor
from ..cpp.flow import Gone
from ..cpp.memory import Frame
from ..cpp.program import Program
from ..cpp.syntax import Node
from ..cpp.values import Value, unknown
from .reader import Reader
from .rewriting import Rewriting
from .terms import Term
from .translation import term_of
from .trees import ROOT


@cache
def _program(reader: type[Reader]) -> Program:
    return Checkout((), reader.STAND_INS, reader.RESERVED).program(Source("snippet", "void snippet() {}"))


class Snippet:
    def __init__(self, reader: type[Reader], library: type[Rewriting] | None = None) -> None:
        program, self._marks_host = _program(reader), reader.SEES_THROUGH_BROADCASTS
        function = next(program.own.functions())
        self.library = (library or reader.LIBRARY)(function, set())
        self.library.root = self.library.current.initial = ROOT
        self._executor = Executor(program, self.library)
        self._executor.frames.append(Frame(program, (), function))

    def term(self, node: Node, names: Mapping[str, Value] = {}) -> Term:
        self._executor.frame.names.update(names)
        try:
            value = self._executor.value(node)
        except Gone:
            value = None
        return self.translated(value if isinstance(value, Expr) else unknown(node))

    def translated(self, value: Expr) -> Term:
        return term_of(value, self._marks_host)
