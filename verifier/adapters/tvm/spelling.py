"""The words of TVM's pattern_match.h and rewrite_simplify.cc."""

from collections.abc import Collection, Sequence
from typing import ClassVar

from ...advice.spelling import (
    Code,
    Spelling,
    as_simplified,
    function,
    infix,
    is_divisibility,
    joined,
    repeats,
    whole_number,
    widths,
)
from ...ir.expr import Expr, nodes, variables
from ...ir.printer import show_value
from ...ir.rule import Unsupported
from ...ir.types import Type
from .nodes import NODES
from .reader import TVM

_CODES = {"i": "kDLInt", "u": "kDLUInt", "f": "kDLFloat", "bf": "kDLBfloat", "bool": "kDLBool"}
_DIVISIONS = ("floordiv", "floormod", "truncdiv", "truncmod")
_NODE_OF = {op: f"{name}Node" for name, op in NODES.items()} | {"div": "DivNode"}
_LIMITS = {
    number: f"std::numeric_limits<int{type.bits}_t>::{name}()"
    for type in (Type("i", 32), Type("i", 64))
    for name, number in (("min", type.lowest), ("max", type.highest))
}
_BOUND_QUERIES = {"ge": "CanProveGreaterEqual", "lt": "CanProveLess"}


class TvmSpelling(Spelling):
    COMPILER = "TVM"
    DIALECT = TVM
    NO_LITERAL_UNDER = ("ramp", "broadcast", "select")
    NEAREST_DIVISION: ClassVar[dict[str, str]] = {"eucdiv": "floordiv", "eucmod": "floormod"}

    @classmethod
    def usual_names(
        cls, expressions: Sequence[str], constants: Sequence[str], counts: Sequence[str]
    ) -> dict[str, str]:
        names = {name: "xyzw"[k] if k < 4 else f"x{k + 1}" for k, name in enumerate(expressions)}
        names |= {name: f"c{k + 1}" for k, name in enumerate(constants)}
        return names | {name: f"lanes{k + 1}" if k else "lanes" for k, name in enumerate(counts)}

    def side(self, e: Expr, is_result: bool) -> Code:
        e = as_simplified(e)
        if e.op == "var":
            if e.value in self.constants and not (e.type.is_integer or e.type.kind == "real"):
                raise Unsupported(f"an IntImm does not match a constant of type {e.type}")
            if e.value in self.constants and e.type.lanes:
                raise Unsupported(f"an IntImm does not match the vector {e.value}")
            return self.name(e.value)
        if e.op == "lit":
            return self._literal(e, is_result)
        if is_result and e.op == "broadcast" and e.args[0].op == "lit" and str(repeats(e)) not in self.names:
            return self._literal(Expr("lit", e.type, (), e.args[0].value), is_result)
        if e.op in ("ramp", "broadcast") and not e.args[0].type.lanes:
            operands = [self.side(arg, is_result) for arg in e.args]
            return function(e.op, *operands, self.name(str(repeats(e))))
        # Beside a pattern, a C++ number takes that pattern's type.
        bare = len(e.args) == 2 and sum(arg.op == "lit" for arg in e.args) == 1 and e.args[0].type.is_integer
        operands = [
            whole_number(arg, 64) if bare and arg.op == "lit" else self.side(arg, is_result) for arg in e.args
        ]
        return function(e.op, *operands) if e.op in (*_DIVISIONS, "div") else self.operation(e, operands)

    def _literal(self, e: Expr, is_result: bool) -> Code:
        if e.type.kind == "bool" and is_result:
            return Code(f"PConst<PrimExpr>(MakeConst(ret.ty(), {str(e.value).lower()}))")
        like = next((v for v in variables(self.lhs) if v.type == e.type), None)
        if like is None or not e.type.is_integer or not is_result:
            raise Unsupported(f"TVM's patterns cannot hold the {e.type} literal {show_value(e.value)} there")
        near = function("OneWithTypeLike" if e.value == 1 else "ZeroWithTypeLike", self.name(like.value))
        return near if e.value in (0, 1) else infix("+", near, whole_number(e, 64))

    def _computed(self, condition: Expr) -> Code:
        def number(e: Expr, same_at_any_width: bool = False) -> Code:
            if e.op == "var" and not e.type.lanes:
                return Code(f"{self.side(e, True).text}.Eval()->value")
            if e.op == "lit":
                return Code(_LIMITS[e.value]) if e.value in _LIMITS else whole_number(e, 64)
            if e.type.wraps and e.op not in ("min", "max") and not same_at_any_width:
                raise Unsupported(f"a guard computes in 64 bits, where {e.type} would wrap")
            if is_divisibility(e):
                remainder = Expr("truncmod", e.args[0].type, e.args[0].args)
                return self.operation(e, [number(remainder, True), Code("0")])
            operands = [number(arg) for arg in e.args]
            if e.op in ("truncdiv", "truncmod"):
                return infix("/" if e.op == "truncdiv" else "%", *operands)
            if e.op in ("min", "max") and e.type.is_integer:
                return function(f"std::{e.op}<int64_t>", *operands)
            if e.op == "neg":
                return infix("-", Code("0"), *operands)
            return function(e.op, *operands) if e.op in _DIVISIONS else self.operation(e, operands)

        return (
            self._established(condition)
            if any(e.op == "select" for e in nodes(condition))
            else number(condition)
        )

    def _established(self, condition: Expr) -> Code:
        if condition.has_vectors or any(e.type.wraps and e.args for e in nodes(condition)):
            raise Unsupported("TVM's analysis decides only conditions on scalars that do not wrap")
        if condition.op in _BOUND_QUERIES and condition.args[1].op == "lit":
            subject, bound = condition.args
            if subject.type.is_integer:
                return function(_BOUND_QUERIES[condition.op], self._built(subject), whole_number(bound, 64))
        return function("CanProve", self._built(condition))

    def _built(self, e: Expr) -> Code:
        return Code(f"{self.side(e, True).inside()}.Eval()")

    def lane_tests(self) -> list[Code]:
        fixed = [count for count in self.names if count.isdigit()]
        return [Code(f"CanProveEqual({self.names[count]}.Eval(), {count})") for count in fixed]

    def type_test(self, v: Expr, types: Collection[Type]) -> Code:
        matched = f"{self.name(v.value).text}.Eval()"
        whole_kinds, tests = [], []
        for kind, code in _CODES.items():
            wanted, every = widths(types, kind), widths(TVM.types, kind)
            if wanted == every:
                whole_kinds.append(Code(f"DLDataTypeCode::{code}"))
            elif kind == "i" and wanted == [32, 64] and not v.type.lanes:
                tests.append(Code(f"IsIndexTypedExpr({matched})"))
            elif wanted:
                sizes = joined(
                    "||", (infix("==", Code(f"{matched}.ty().bits()"), Code(str(n))) for n in wanted)
                )
                tests.append(infix("&&", Code(f"{matched}.ty().MatchesCode(DLDataTypeCode::{code})"), sizes))
        if whole_kinds:
            tests.append(function(f"{matched}.ty().MatchesCode", *whole_kinds))
        return joined("||", tests)

    def rule(self, name: str, lhs: Code, rhs: Code, guard: Code | None) -> str:
        root = as_simplified(self.translated(self.lhs))
        if root.op not in _NODE_OF:
            raise Unsupported(f"TVM has no table of rules for a `{root.op}` node")
        constants = [short for long, short in self.names.items() if long in self.constants]
        others = [short for short in self.names.values() if short not in constants]
        arguments = [code.text for code in (lhs, rhs, guard) if code]
        macro = f"  TVM_TRY_REWRITE{'_IF' if guard else ''}("
        lines = [
            f"// {name}: the body goes where TVM tries its rules for {_NODE_OF[root.op]}.",
            f"PrimExpr RewriteSimplifier::Impl::Try_{name}(PrimExpr ret) {{",
            *([f"  PVar<PrimExpr> {', '.join(others)};"] if others else []),
            *([f"  PVar<IntImm> {', '.join(constants)};"] if constants else []),
            macro + f",\n{' ' * len(macro)}".join(arguments) + ");",
            "  return ret;",
            "}",
        ]
        return "\n".join(lines)
