"""What the calls of TVM's simplifier mean: visits of operands, analyses, constraints and checks."""

import re
from collections.abc import Sequence

from ...ir.expr import FALSE, TRUE, Expr, apply, literal, negation
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Type
from ...readers.cpp import scalars
from ...readers.cpp.flow import Jump
from ...readers.cpp.library import Call, Remark
from ...readers.cpp.logic import both, choose
from ...readers.cpp.program import STAND_INS
from ...readers.cpp.scalars import I32, I64
from ...readers.cpp.syntax import Class, Function, Node, TypeName
from ...readers.cpp.values import (
    ABSENT,
    Ambient,
    CType,
    Maybe,
    Pointer,
    Value,
    circumstance,
    constant,
    unknown,
)
from ...readers.patterns import terms, trees
from ...readers.patterns.case import RuleCase
from ...readers.patterns.rewriting import UNDEFINED
from ...readers.patterns.terms import Term, make
from ...readers.patterns.translation import term_of
from ...readers.patterns.trees import ROOT_TYPE, TREE, Name, as_written, form, is_tree, is_type, node, test
from .matching import TvmPatterns

CHECK = re.compile(r"(?:TVM_FFI_)?(I?CHECK|DCHECK)(?:_(EQ|NE|LT|LE|GT|GE))?|LOG|VLOG|DLOG|TVM_FFI_THROW")
_COMPARISONS = {"EQ": "==", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">=", None: ""}
VISITS = ("VisitExpr", "VisitPrimExpr")
_CONSTRAINS = frozenset({"EnterConstraint", "Bind", "Update", "MarkGlobalNonNegValue"})
_ANALYZERS = ("AnalyzerObj", "Analyzer")
_FIELDS = {
    "const_int_bound": {"min_value": "min", "max_value": "max"},
    "modular_set": {"coeff": "coeff", "base": "base"},
}
_RESULTS = {"ConstIntBound": "const_int_bound", "ModularSet": "modular_set"}
_ANALYSIS = Type("analysis")
_QUERIES = {"CanProveGreaterEqual": "ge", "CanProveLess": "lt", "CanProveEqual": "eq"}
_DIVISIONS = ("floordiv", "floormod", "truncdiv", "truncmod")
# It must keep the value of its argument. It calls itself, so that is proved by induction.
_KEEPS_VALUE = "NormalizeBooleanOperators"
_EQUALITIES = ("ExprDeepEqual", "StructuralEqual")
_CONSTRAINTS, _CONSTRAINT = Expr("constraints", Type("facts")), node("opaque", "a constraint")
_INFINITY = 2**63 - 1


def remark_of(name: str, at: Node) -> tuple[Remark, str] | None:
    if not (found := CHECK.fullmatch(name)):
        return None
    if name == "TVM_FFI_THROW" or [each.text for each in at.children] == ["LOG", "FATAL"]:
        return Remark.STOPS, ""
    is_checked = found[1] in ("CHECK", "ICHECK")
    return (Remark.ASSERTS if is_checked else Remark.LOGS), _COMPARISONS[found[2]]


def folded_node(function: Function) -> str:
    """The class of node that a specialisation of `TryConstFold` is for."""
    (argument, *_) = function.specialises or (None,)
    is_fold = function.name == "TryConstFold"
    return argument.name.removesuffix("Node") if is_fold and isinstance(argument, TypeName) else ""


class TvmLibrary(TvmPatterns):
    FACTS = frozenset({"literal_constraints_", "var_map_"})

    def __init__(self, *arguments: Value) -> None:
        super().__init__(*arguments)
        self._divisions: dict[Function, RuleCase | None] = {}

    def owns(self, type: TypeName) -> bool:
        return type.name in (
            *_RESULTS,
            *_ANALYZERS,
            "With",
            "ConstraintContext",
            *_EQUALITIES,
            "Op",
        ) or super().owns(type)

    def name(self, name: TypeName, at: Node) -> Value:
        if name.name in ("kPosInf", "kNegInf") and "ConstIntBound" in "".join(name.parts):
            return literal(_INFINITY if name.name == "kPosInf" else -_INFINITY, I64)
        if name.name == "NullOpt":
            return ABSENT
        if name.name == "literal_constraints_" and at.everything[at.start - 1].text == ":":
            return _CONSTRAINTS
        return circumstance(at, I32) if name.parts[-2:-1] == ("CallEffectKind",) else super().name(name, at)

    def any_item(self, value: Value) -> Value:
        return _CONSTRAINT if value is _CONSTRAINTS else None

    def is_same(self, a: Expr, b: Expr) -> Expr:
        """Whatever equals a constraint holds."""
        if a is b or _CONSTRAINT not in (a, b):
            return super().is_same(a, b)
        self.stand_in("literal_constraints_")
        other = a if b is _CONSTRAINT else b
        tested = other.args[0] if other.op == "not" else other
        return both(test("is", "bool", self.type_of(tested)), self.proves(other))

    def undeclared(self, name: TypeName, at: Node) -> Value:
        if name.name in ("analyzer_", "parent_"):
            return self._analyzer()
        if name.name == "impl_":
            return self.lasting(CType("Impl"), at)
        if name.parts[:-1] == _ANALYZERS[:1]:
            return Ambient((f"{name.name} Analyzer",))
        if name.name in ("enabled_extensions_", "recursively_visiting_boolean_"):
            return self.flag(name.name, type=I32 if name.name[0] == "e" else BOOL)
        stand_in = [] if len(name.parts) == 1 else self.executor.frame.program.stand_ins(name.name)
        return self.executor.variable(TypeName(name.parts[-1:]), at) if stand_in else None

    def _analyzer(self) -> Pointer:
        program = self.executor.frame.program
        classes = [each for name in _ANALYZERS for each in program.named(name) if isinstance(each, Class)]
        return Pointer(
            constant(Ambient(classes[0].path if classes else _ANALYZERS[:1]), CType(_ANALYZERS[0]))
        )

    def lasting(self, type: CType, declarator: Node) -> Value:
        if type.name in _ANALYZERS:
            return self._analyzer()
        if type.name == "Impl" and self.entry.scope[-1:] == ("RewriteSimplifier",):
            return Pointer(constant(Ambient((*self.entry.scope, type.name))))
        return (
            Ambient((f"{type.name.removesuffix('Analyzer')}Analyzer",))
            if type.name.endswith(("Analyzer", "Simplifier"))
            else None
        )

    def arguments(self, types: Sequence[CType], is_alone: bool) -> list[Value]:
        """A fold is given the operands of the node."""
        if not (kind := folded_node(self.entry)):
            return super().arguments(types, is_alone)
        operands = [trees.variable("var", Name(each.text, None, True)) for each in self.entry.parameters]
        if kind not in self.NODES or len(operands) != len(self.shape(self.NODES[kind], None).args):
            raise Unsupported(f"it does not know what a {kind} node means")
        self.root = self.current.initial = node(self.NODES[kind], *operands)
        self.claims_its_results = True
        return list(operands)

    def returned(self, jump: Jump) -> Expr | None:
        """A fold that gives nothing leaves the node as it is."""
        if not folded_node(self.entry):
            return super().returned(jump)
        given = jump.value if isinstance(jump.value, Maybe) else Maybe(TRUE, jump.value)
        if given.present is FALSE or given.value is UNDEFINED:
            return self.root
        result = self.as_expression(given.value, jump.node)
        return result and choose(given.present, result, self.root)

    def extra_argument(self, type: CType, parameter: Node) -> Value:
        return self._analyzer() if type.name in _ANALYZERS else super().extra_argument(type, parameter)

    def reached(self, value: Value, at: Node) -> None:
        """Code that has the analyzer may tell it anything."""
        if isinstance(value, Ambient) and "Analyzer" in value.scope[-1] and value.scope != self.entry.scope:
            self.assume_anything(at)
        super().reached(value, at)

    def remark(self, name: str, at: Node) -> tuple[Remark, str] | None:
        return remark_of(name, at)

    def construct(self, type: CType, values: list[Value], at: Node, name: str) -> Value:
        if type.name in _EQUALITIES:
            return Expr("deep equal", Type("functor"))
        if type.name == "With" and [each.name for each in type.arguments] == ["ConstraintContext"]:
            fact = self.as_expression(values[1], at) if len(values) == 2 else None
            return self.assume(fact or unknown(at, type=TREE))
        return super().construct(type, values, at, name)

    def convert(self, type: CType, value: Value, at: Node) -> Value:
        is_own = isinstance(value, Expr) and value.type.kind in ("analysis", "callee", "scoped fact")
        if is_own or (type.name in _ANALYZERS and isinstance(value, Pointer)):
            return value if not type.scalar else None
        return super().convert(type, value, at)

    def operator(self, symbol: str, values: list[Value], at: Node) -> Value:
        if symbol == "->" and isinstance(values[0], Expr) and values[0].type == _ANALYSIS:
            return values[0]
        return super().operator(symbol, values, at)

    def member(self, owner: Value, name: str, at: Node) -> Value:
        if isinstance(owner, Expr) and owner.type == _ANALYSIS:
            if owner.op == "either":
                return self.executor.flow.split(owner, lambda arm: self.member(arm, name, at))
            field = _FIELDS.get(owner.op, {}).get(name)
            return field and node("analysis", field, owner.args[0], type=I64)
        return super().member(owner, name, at)

    def intercept(self, call: Call) -> Value:
        name, values = call.name, call.values
        if call.qualifier == ("usual",):
            return self._usual(name, values, call.node)
        if name == "Enabled" and call.qualifier[-1:] == ("uint_as_index",):
            return Expr("no wrap", BOOL)
        if name in _CONSTRAINS and (call.owner is None or isinstance(call.owner, Ambient)):
            self.assume_anything(call.node)
            return unknown(call.node)
        if call.owner is not None and not isinstance(call.owner, Ambient):
            return None
        if name in VISITS and values and (tree := self.as_expression(values[0], call.node)):
            return self.simplified(tree)
        if name == "VisitExpr_" and len(values) == 1 and (tree := self.tree(values[0])):
            is_base = call.qualifier and call.qualifier[-1] != self.entry.scope[-1]
            return self.with_operands_simplified(tree) if is_base else self.simplified(tree)
        if name == "TryComparisonOfProductAndSum" or (
            name == "TryCompare" and "TransitiveComparisonAnalyzer" in getattr(call.owner, "scope", ())
        ):
            return self._compared(call)
        return self._summary(call) if len(values) == 1 and is_tree(values[0]) else None

    def _compared(self, call: Call) -> Value:
        executor = self.executor
        (stand_in,) = (
            each for each in executor.frame.program.stand_ins("TryCompare") if isinstance(each, Function)
        )
        result = executor.call_best(
            [stand_in], Call(call.name, call.operands[:2], call.values[:2], call.node), None
        )
        executor.flow.events.pop()
        self.stand_in("::".join((*getattr(call.owner, "scope", ())[-1:], call.name)).removeprefix("Impl::"))
        return result

    def _summary(self, call: Call) -> Value:
        """A helper with a table of its own keeps the value of any expression, as its own records show."""
        executor, (tree,) = self.executor, call.values
        found = executor.frame.program.lookup((*call.qualifier, call.name), executor.frame.scope)
        helpers = [f for f in found if isinstance(f, Function) and self._keeps_value(f)]
        chosen = [candidate.function for candidate in executor.best(helpers, call, None)] if helpers else []
        may_run = (
            len(chosen) == 1 and chosen[0] not in (*self.summarised, self.entry) and call.name != _KEEPS_VALUE
        )
        if may_run and tree is executor.flow.get(self.current):
            self.inlined.add(chosen[0])
            return None
        self.relied_on.update(chosen)
        if chosen and call.name == _KEEPS_VALUE:
            return self.equal_to(tree, chosen[0])
        return self.simplified(tree) if chosen else None

    def _keeps_value(self, function: Function) -> bool:
        if not function.is_defined or not function.result or function.result.name not in self.EXPRESSIONS:
            return False
        if function.name == _KEEPS_VALUE:
            return function.span.first.source.path != STAND_INS
        return any(token.macro and token.text == "Match" for token in function.span.tokens)

    def primitive(self, call: Call) -> Value:
        owner = None if isinstance(call.owner, Ambient) else call.owner
        if (found := self.on_patterns(call)) is not None:
            return found
        if owner is not None:
            return self._on_object(call)
        match form(call.name, call.values):
            case ("const_int_bound" | "modular_set", value) if tree := self.as_expression(value, call.node):
                self.stand_in(call.name)
                return node(call.name, self.in_context(tree), type=_ANALYSIS)
            case ("Simplify" | "rewrite_simplify" | "canonical_simplify", value, *_) if is_tree(value):
                return self.simplified(value)
            case ("CanProve", condition, *_) if tree := self.as_expression(condition, call.node):
                self.stand_in(call.name, answer := self.proves(tree))
                return answer
            case ("ZeroAwareGCD", a, b) if scalars.is_scalar(a) and scalars.is_scalar(b):
                self.stand_in(call.name)
                return node("common divisor", scalars.convert(I64, a), scalars.convert(I64, b), type=I64)
            case ("SideEffect", value) if is_tree(value):
                return circumstance(call.node, I32)
            case ("ExprContains", value, _) if is_tree(value):
                return circumstance(call.node, BOOL)
            case ("Get", str(name)) if call.qualifier[-1:] == ("Op",):
                return node("built in", name.rpartition(".")[2], type=Type("callee"))
        return self.builder(call)

    def _on_object(self, call: Call) -> Value:
        owner = call.owner
        if isinstance(owner, Expr) and owner.op == "deep equal" and len(call.values) == 2:
            a, b = map(self.tree, call.values)
            return self.is_same(a, b) if a and b else unknown(call.node, *call.values, type=BOOL)
        if isinstance(owner, Expr) and owner.type == _ANALYSIS:
            return TRUE if call.name == "defined" else None
        return self.method(call)

    def called(self, function: Function, call: Call, result: Value) -> Value:
        result = super().called(function, call, result)
        is_being_proved = function in self._divisions and self._divisions[function] is None
        if function.span.first.source.path == STAND_INS or is_being_proved or not scalars.is_scalar(result):
            return result
        usual = self._usual(function.name, call.values, call.node, is_run=False)
        if not isinstance(usual, Expr) or usual.type != result.type or result.op == "lit":
            return result
        if function.name in _DIVISIONS:
            # A proof is far easier with the operator itself, so its definition is proved apart.
            return Expr("rests on", I64, (usual,), self._divides(function, call.node))
        return as_written(usual, result.args[1] if result.op == "as" else result)

    def _divides(self, function: Function, at: Node) -> RuleCase | None:
        """That the function computes the division that it is named for."""
        if function not in self._divisions:
            self._divisions[function] = None
            constants = [trees.variable("const", Name(name)) for name in ("dividend", "divisor")]
            numbers = [node("number", each, type=I64) for each in constants]
            result: Value = None
            with self.executor.flow.trial():
                result = self.executor.call_best([function], Call(function.name, numbers, numbers, at), None)
            sides = node(function.name, *constants), node("made", ROOT_TYPE, result or unknown(at))
            is_wide = make("same type", make("typeof", terms.ROOT), Term("type", (), "i", 64))
            doubt = f"it rests on `{function.name}`, which is not proved to be that division"
            lhs, rhs = map(term_of, sides)
            self._divisions[function] = RuleCase(lhs, rhs, (is_wide,), (), doubt, is_borrowed=True)
        return self._divisions[function]

    def _usual(self, name: str, values: Sequence[Value], at: Node, is_run: bool = True) -> Value:
        given = [self.tree(value) or value for value in values]
        if not all(is_tree(value) or is_type(value) or scalars.is_scalar(value) for value in given):
            return None
        match form(name, given):
            case ("IsIndexType" | "IsIndexTypedExpr", value):
                type = value if is_type(value) else self.type_of(value)
                is_wide = apply("ge", node("bits", type, type=I32), literal(32, I32))
                is_index = both(both(test("is", "i", type), is_wide), test("scalar", type))
                return Expr("as", BOOL, (is_index, is_index)) if is_run else is_index
            case ("IsVectorExpr", value) if is_tree(value):
                return negation(test("scalar", self.type_of(value)))
            case (query, a, b) if query in _QUERIES:
                return self.proves(node(_QUERIES[query], node("number", a), node("number", b)))
            case (division, a, b) if division in _DIVISIONS and scalars.is_scalar(a) and scalars.is_scalar(b):
                a, b = scalars.convert(I64, a), scalars.convert(I64, b)
                if is_run:
                    self.executor.operate("/", [a, b], at)
                return Expr(division, I64, (a, b))
            case ("either_way",):
                return circumstance(at, BOOL)
            case ("equal_to", value) if is_run:
                return self.equal_to(value, None)
        return None
