"""What the patterns of pattern_match.h mean to the executor."""

from dataclasses import dataclass
from functools import partial
from typing import cast

from ...ir.expr import FALSE, TRUE, Expr, conjuncts, negation
from ...ir.types import BOOL, Type
from ...readers.cpp import scalars
from ...readers.cpp.library import Call, Fit
from ...readers.cpp.logic import choose
from ...readers.cpp.scalars import I32, I64
from ...readers.cpp.syntax import Node, TypeName
from ...readers.cpp.values import Cell, CType, Items, Location, Value, circumstance, is_unknown, unknown
from ...readers.patterns import trees
from ...readers.patterns.trees import PATTERN, TREE, MatchAttempt, Name, fixed_type, form, is_pattern, node
from .expressions import ARITY, FUNCTIONS, SYMBOLS, TvmExpressions

_KINDS = dict.fromkeys(("PrimExpr", "int", "i32"), "var")
_KINDS |= {"IntImm": "const", "Integer": "const", "FloatImm": "fconst"}
_CLASSES = frozenset(
    {"PVar", "PConst", "PConstWithTypeLike", "PMatchesOneOf", "PCallExpr", "PVscaleOp", "Pattern"}
)
_FUNCTIONS = FUNCTIONS | {name: name for name in ("ramp", "broadcast", "select")}
_ONE_OF = CType("PMatchesOneOf")
_BINDING = Type("binding")
_UNFILLED = Expr("unfilled", _BINDING)


@dataclass(eq=False)
class _Variable:
    name: str
    kind: str
    # Whether it matches a C++ number, as a lane count once did.
    is_number: bool
    # It holds the last match in which the variable took part.
    cell: Cell


def bound_variable(name: str, kind: str) -> Expr:
    """A pattern variable after a match that succeeded."""
    binding = node("bound", TRUE, trees.variable(kind, Name(name)), type=_BINDING)
    return Expr("pattern variable", PATTERN, (), _Variable(name, kind, False, Cell("", initial=binding)))


class TvmPatterns(TvmExpressions):
    def owns(self, type: TypeName) -> bool:
        return type.name in _CLASSES or super().owns(type)

    def construct(self, type: CType, values: list[Value], at: Node, name: str) -> Value:
        of = type.arguments[0].name if type.arguments and isinstance(type.arguments[0], CType) else ""
        match form(type.name, values):
            case ("PVar",) if of in _KINDS:
                variable = _Variable(name, _KINDS[of], of == "i32", Cell("", initial=_UNFILLED))
                return Expr("pattern variable", PATTERN, (), variable)
            case ("PCallExpr",) if of == "PVscaleOp":
                return Expr("vscale", PATTERN)
            case ("PConst", value) if found := value if of == "i32" else self.as_expression(value, at):
                return node("pattern constant", found, type=PATTERN)
            case ("PConstWithTypeLike", like, number) if is_pattern(like) and scalars.is_scalar(number):
                return node("like", scalars.convert(I64, number), like, type=PATTERN)
            case ("PMatchesOneOf", *patterns) if all(map(is_pattern, patterns)):
                return Items(_ONE_OF, tuple(patterns))
        return super().construct(type, values, at, name)

    def convert(self, type: CType, value: Value, at: Node) -> Value:
        if type.name in _CLASSES:
            return value if is_pattern(value) else self.construct(type, [value], at, "")
        return super().convert(type, value, at)

    def fit(self, type: CType, value: Value) -> Fit | None:
        if type.name in _CLASSES or is_pattern(value):
            return (
                None
                if is_unknown(value)
                else Fit.EXACT
                if type.name in _CLASSES and is_pattern(value)
                else Fit.NONE
            )
        return super().fit(type, value)

    def stored(self, place: Location, value: Value, at: Node) -> Value:
        """Unknown code can bind a pattern variable, but cannot make it another."""
        old = self.executor.flow.get(place.cell)
        if is_pattern(old) and old.op == "pattern variable" and is_unknown(value):
            return old
        return super().stored(place, value, at)

    def reached(self, value: Value, at: Node) -> None:
        for each in _variables(value) if is_pattern(value) else ():
            self.executor.flow.store[each.value.cell] = unknown(at, type=_BINDING)

    def operator(self, symbol: str, values: list[Value], at: Node) -> Value:
        if not any(map(is_pattern, values)):
            return self.on_expressions(symbol, values, at)
        op = {"!": "not", "~": "bitnot"}.get(symbol) if len(values) == 1 else SYMBOLS.get(symbol)
        return op and self._pattern(op, values, at)

    def _pattern(self, op: str, values: list[Value], at: Node) -> Value:
        parts = [self.executor.convert(CType("", I64), v, at) if scalars.is_scalar(v) else v for v in values]
        fits = all(is_pattern(part) or scalars.is_scalar(part) for part in parts)
        return node(op, *parts, type=PATTERN) if fits else None

    def on_patterns(self, call: Call) -> Value:
        owner, name, values = call.owner, call.name, call.values
        if (
            name == "Match"
            and values
            and (is_pattern(owner) or (isinstance(owner, Items) and owner.type is _ONE_OF))
        ):
            return self._match_any(list(owner.items) if isinstance(owner, Items) else [owner], 0, call)
        if is_pattern(owner):
            match form(name, values):
                case ("derived",):
                    return owner
                case ("Eval",):
                    return self._built(owner, call.node)
                case ("EvalOr", other) if owner.op == "pattern variable" and (
                    default := self.as_expression(other, call.node)
                ):
                    return self._bound(owner, call.node, default)
        elif owner is None and any(map(is_pattern, values)):
            if name in ("matches_one_of", "PMatchesOneOf"):
                return self.construct(_ONE_OF, values, call.node, "")
            if name in _FUNCTIONS and len(values) == ARITY.get(_FUNCTIONS[name], 2):
                return self._pattern(_FUNCTIONS[name], values, call.node)
            if name == "likely" and len(values) == 1:
                return node("marked", "likely", *values, type=PATTERN)
        return None

    def _match_any(self, patterns: list[Expr], position: int, call: Call) -> Value:
        if position == len(patterns):
            return FALSE
        matched = self._match(patterns[position], position, call)
        return self.executor.flow.branch(
            matched, lambda: TRUE, lambda: self._match_any(patterns, position + 1, call)
        )

    def _match(self, pattern: Expr, position: int, call: Call) -> Expr:
        executor, at = self.executor, call.node
        subject, *conditions = call.values
        token = at.children[0].last
        attempt = MatchAttempt(at, (token.source, token.offset, token.end) if token.macro else None, position)
        if token.macro and executor.frame.program.is_stand_in_macro(token.macro):
            self.stand_in(token.macro)
        self.attempts.append(attempt)
        variables, tree = _variables(pattern), self.as_expression(subject, at)
        is_scalable = _has(pattern, "vscale") and any(v.value.kind != "const" for v in variables)
        # The matcher takes floats that are close for the same.
        is_inexact = any(v.value.kind == "fconst" and _uses(pattern, v) > 1 for v in variables)
        if not tree or is_scalable or is_inexact:
            self.reached(pattern, at)
            matched = unknown(at, subject, type=BOOL)
        elif _has(pattern, "vscale"):
            # A scalable vector is read as one with any lane count.
            matched = circumstance(at, BOOL)
            for variable in variables:
                factor = self.made(fixed_type("i", 32), circumstance(at, I32))
                executor.flow.store[variable.value.cell] = node("bound", matched, factor, type=_BINDING)
        else:
            names = {v: trees.variable(v.value.kind, Name(v.value.name, attempt)) for v in variables}
            matched = Expr("match", BOOL, (tree, self._shape(pattern, names)), attempt)
            for variable, named in names.items():
                executor.flow.store[variable.value.cell] = node("bound", matched, named, type=_BINDING)
        for condition in conditions:
            matched = executor.flow.branch(matched, partial(self._holds, condition, at), lambda: FALSE)
        return matched

    def _holds(self, condition: Value, at: Node) -> Expr:
        return self.executor.truth(self.executor.dispatch(Call("operator()", [], [], at), condition), at)

    def _shape(self, pattern: Expr, trees_of: dict[Expr, Expr]) -> Expr:
        if pattern.type is not PATTERN or pattern.op == "unknown":
            return pattern
        if pattern.op == "pattern variable":
            return trees_of[pattern]
        parts = tuple([self._shape(part, trees_of) for part in pattern.args])
        if pattern.op == "either":
            return choose(*parts)
        if pattern.op in ("ramp", "broadcast") and parts[-1].op == "var":
            self.counts.add(parts[-1])
        return parts[0] if pattern.op == "pattern constant" else Expr(pattern.op, TREE, parts)

    def _built(self, pattern: Expr, at: Node) -> Expr:
        built = self._shape(
            pattern, {variable: self._bound(variable, at) for variable in _variables(pattern)}
        )
        return (
            node("number", built, type=I32)
            if pattern.op == "pattern variable" and pattern.value.is_number
            else built
        )

    def _bound(self, variable: Expr, at: Node, default: Expr | None = None) -> Expr:
        """A match that fails leaves bound the variables that it had come to."""
        flow = self.executor.flow

        def of(binding: Expr, held: tuple[Expr, ...]) -> Expr:
            binding = cast(Expr, flow.settle(binding))
            if binding.op == "either":
                test, then, otherwise = binding.args
                return choose(test, of(then, (*held, test)), of(otherwise, (*held, negation(test))))
            if binding.op != "bound":
                return default if default and binding is _UNFILLED else unknown(at, binding, type=TREE)
            matched, named = binding.args[0], binding.args[1]
            if flow.known.truth(matched) or _follows(matched, (*flow.guards, *held)):
                return named
            stale = unknown(at, type=TREE)
            if default:
                begun = Expr("match", BOOL, (matched.args[0], _beginning(matched.args[1], named)))
                stale = choose(begun, stale, default)
            settled: Expr = flow.settle(choose(matched, named, stale))
            return settled

        return of(flow.get(variable.value.cell), ())


def _variables(pattern: Expr) -> list[Expr]:
    if pattern.op == "pattern variable":
        return [pattern]
    return list(dict.fromkeys(v for part in pattern.args if part.type is PATTERN for v in _variables(part)))


def _uses(pattern: Expr, variable: Expr) -> int:
    return (pattern is variable) + sum(_uses(part, variable) for part in pattern.args if part.type is PATTERN)


def _follows(matched: Expr, conditions: tuple[Expr, ...]) -> bool:
    """In `A.Match(e) || B.Match(e)`, the last must have matched if the others have not."""
    facts = {part for condition in conditions for part in conjuncts(condition)}
    for fact in facts:
        ways = [negation(failure) for failure in conjuncts(negation(fact)) if failure not in facts]
        if ways and all(matched in conjuncts(way) for way in ways):
            return True
    return False


def _has(pattern: Expr, op: str) -> bool:
    return pattern.op == op or any(_has(part, op) for part in pattern.args if part.type is PATTERN)


def _beginning(shape: Expr, last: Expr) -> Expr:
    """A pattern that any subject matches if the matcher comes as far as `last`."""
    if shape is last or not _mentions(shape, last):
        return trees.variable("var", Name("_", object()))
    position = next(k for k, part in enumerate(shape.args) if _mentions(part, last))
    parts = [
        _beginning(part, last if k == position else shape) if part.type is not trees.WORD else part
        for k, part in enumerate(shape.args)
    ]
    return shape.with_args(tuple(parts))


def _mentions(shape: Expr, variable: Expr) -> bool:
    return shape is variable or any(_mentions(part, variable) for part in shape.args)
