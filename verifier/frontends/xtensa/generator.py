"""What CodeGen_Xtensa*.cpp makes of a call of an intrinsic."""

import re
from collections.abc import Sequence

from verifier.frontends.cpp.statements import functions, parse_expression
from verifier.frontends.cpp.tokens import Token, partners, tokenize
from verifier.frontends.xtensa.halide_ir import Node
from verifier.frontends.xtensa.interpreter import Interpreter
from verifier.frontends.xtensa.runtime import Runtime, conditional_spans, is_conditional
from verifier.ir.rule import Unsupported
from verifier.ir.source import Source

_PRINTER = "print_xtensa_call"


class Generator:
    """Raises Unsupported if the sources lack the code generator or its runtime."""

    def __init__(self, sources: Sequence[Source]) -> None:
        templates = [source for source in sources if source.path.endswith(".template.cpp")]
        self.runtime = Runtime(templates)
        tokens = {source: tokenize(source.text) for source in sources}
        self._words = {
            word for written in tokens.values() for t in written for word in re.findall(r"\w+", t.text)
        }
        printers = [
            (source, function)
            for source in sources
            if source not in templates
            for function in functions(tokens[source])
            if function.name == _PRINTER and not is_conditional(function, conditional_spans(tokens[source]))
        ]
        if len(printers) != 1:
            raise Unsupported(f"no CodeGen_Xtensa.cpp with `{_PRINTER}` lies beside this file")
        if not any("vectors" in source.path.rpartition("CodeGen_Xtensa")[2] for source in templates):
            raise Unsupported("no CodeGen_Xtensa_vectors.template.cpp lies beside this file")
        self._source, self._printer = printers[0]
        self._tables = _string_tables(tokens[self._source])

    def mentions(self, name: str) -> bool:
        return name in self._words

    def print_call(self, call: Node) -> tuple[Source, dict[str, Node]]:
        """The C++ expression for the call, and the operand that each name in it stands for."""
        operands: dict[str, Node] = {}

        def print_expr(operand: object) -> str:
            if not isinstance(operand, Node):
                raise Unsupported("`print_expr` of something that is no expression")
            operands[name := f"operand{len(operands)}"] = operand
            return name

        interpreter = Interpreter(self._source, {}, {**self._tables, "print_expr": print_expr})
        return Source(self._source.path, str(interpreter.value_of(self._printer, call))), operands


def _string_tables(tokens: list[Token]) -> dict[str, dict[str, str]]:
    """Each `name{{"key", "value"}, ...}`. As in a std::map, the first entry for a key counts."""
    tables = {}
    for opening, close in partners(tokens).items():
        if [token.text for token in tokens[opening : opening + 2]] == ["{", "{"]:
            entries = [entry.children for entry in parse_expression(tokens[opening : close + 1]).children]
            if all([item.kind for item in entry] == ["string", "string"] for entry in entries):
                name = tokens[opening - (2 if tokens[opening - 1].text == "=" else 1)].text
                tables[name] = {k.text[1:-1]: v.text[1:-1] for k, v in reversed(entries)}
    return tables
