"""What the passes over one expression share: its rules, its bounds, and a record of what fired."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain

from ...ir.expr import MAX_DEPTH, Expr, nodes, variable
from ...ir.printer import shown_nodes, shown_operands
from ...ir.rule import Rule, Unsupported
from ...ir.types import Type
from ...readers.definitions import call_definition
from ...semantics.evaluate import fold
from ...support.targets import Target
from ..bounds import Analysis, Bounds
from ..errors import StepLimit
from ..loader import RuleSet
from ..matching import Rewrite, match
from ..program import Range
from ..simplifier import Step
from ..terms import folded, with_operands
from . import emitters
from .kernel import CannotCompile, TargetLacks
from .program import Emitter, is_half, is_machine_type
from .templates import templates


@cache
def _precedes_lowering(rewrite: Rewrite) -> bool:
    return not all(is_machine_type(e.type) for e in shown_nodes(rewrite.lhs))


@cache
def _library_call(library: str, name: str, types: tuple[Type, ...]) -> Expr | None:
    try:
        return call_definition(library, name, *(variable(f"%{k}", type) for k, type in enumerate(types)))
    except Unsupported:
        return None


class _AfterGuards(Analysis):
    def bounds(self, e: Expr) -> Bounds:
        """Long division is too deep to recurse through."""
        if e.depth > MAX_DEPTH and e not in self._bounds:
            for part in nodes(e, outside=self._bounds):
                super().bounds(part)
        return super().bounds(e)

    def is_defined(self, e: Expr) -> bool:
        """Rules see only guarded expressions, whose every part has a value."""
        return True


class Context:
    def __init__(self, target: Target, rules: RuleSet, ranges: Mapping[Expr, Range]) -> None:
        self.target = target
        # The words of the inputs are added as they are made.
        self.ranges = dict(ranges)
        self.analysis = _AfterGuards(self.ranges)
        self.steps: list[Step] = []
        # The lowering rules that fired, which are yet to be proved at their types.
        self.specialized: dict[Rewrite, Rule] = {}
        # Nodes that have a value wherever the whole expression does.
        self.guarded: set[Expr] = set()
        # Nodes that have been through every pass but selection.
        self.lowered: set[Expr] = set()
        self._rules = rules
        self._added_definitions = rules.module.definitions
        self._selected: set[tuple[Rewrite, Expr]] = set()
        self.emitter: Emitter = target.module_in(emitters.__name__)
        self._indexes, self._tidying = rules.selection(target), rules.tidying(target)

    def lower(self, file: str, e: Expr, **types: Type) -> Expr | None:
        """The result of the first rule of a lowering file that applies to `e`."""
        for rule, rewrite in templates(file).candidates(e, types):
            if (found := match(rewrite, e, self.analysis)) and found.result is not e:
                self.specialized[rewrite] = rule
                self.steps.append(Step(rule.id, e, found.result))
                return found.result
        return None

    def select(self, e: Expr) -> Expr | None:
        """The result of the first selection rule that applies to `e`, which has been lowered."""
        *added, shipped = (index.candidates(e) for index in self._indexes)
        return (
            self._first(chain(*added), e)
            or self.lower("division", e, T=e.type)
            or self._first(shipped, e)
            or self._select_halves(e)
        )

    def _select_halves(self, e: Expr) -> Expr | None:
        has_half = any(is_half(part.type) for part in (e, *shown_operands(e)))
        return self._first(self._rules.halves(self.target).candidates(e), e) if has_half else None

    def select_before_lowering(self, e: Expr) -> Expr | None:
        """The same, of the rules that look for a type that lowering removes."""
        candidates = chain(*(index.candidates(e) for index in self._indexes))
        return self._first(filter(_precedes_lowering, candidates), e)

    def tidied(self, instruction: Expr) -> Expr:
        """`instruction`, whose operands are tidy, or a simpler one, an operand or a literal."""
        e = folded_scalar(instruction)
        for rewrite in self._tidying.candidates(e):
            if found := match(rewrite, e, self.analysis):
                self.steps.append(Step(found.rule, e, found.result))
                return found.result
        return e

    def _first(self, candidates: Iterable[Rewrite], e: Expr) -> Expr | None:
        """If a rule's result has led back to `e`, the next rule gets its turn."""
        for rewrite in candidates:
            found = None if (rewrite, e) in self._selected else match(rewrite, e, self.analysis)
            if found and found.result is not e and not any(map(self.lacks, self.new_nodes(found.result))):
                self._selected.add((rewrite, e))
                self.steps.append(Step(found.rule, e, found.result))
                return found.result
        return None

    def new_nodes(self, root: Expr) -> list[Expr]:
        """Those that no rule has seen yet."""
        return shown_nodes(root, outside=self.guarded)

    def is_row_load(self, e: Expr) -> bool:
        """Whether `e` reads all the lanes of an input as one integer, which the target loads at once."""
        if not (self.target.loads_rows and e.op == "call" and e.value == "bitcast" and e.args[1].op == "var"):
            return False
        types = e.type, e.args[1].type.element
        return e.args[1].has_vectors and all(type.wraps and is_machine_type(type) for type in types)

    def lacks(self, e: Expr) -> bool:
        return e.op == "call" and self._is_of_library(e) and self.emitter.lacks(e)

    def is_instruction(self, e: Expr) -> bool:
        return e.op == "call" and self._is_of_library(e) and self.emitter.prints(e)

    def _is_of_library(self, call: Expr) -> bool:
        """An added file may give an instruction's name to a `def` that means something else."""
        if call.value not in self._added_definitions:
            return True
        operands = shown_operands(call)
        known = _library_call(self.target.library, call.value, tuple(arg.type for arg in operands))
        return known is not None and with_operands(known, operands) is call

    def require_type(self, element: Type) -> None:
        floats = self.target.floats
        if element.is_float and element not in floats:
            hint = f"it has {', '.join(map(str, floats))}" if floats else "it has only integers"
            raise TargetLacks(f"the target {self.target.name} has no {element}", hint=hint)

    def missing(self, e: Expr) -> CannotCompile:
        operands = ", ".join(dict.fromkeys(str(arg.type.element) for arg in shown_operands(e)))
        what = f"a cast from {operands} to {e.type}" if e.op == "cast" else f"`{e.op}` on {operands}"
        hint = f"add a rule with `target {self.target.name}` that selects it, and pass it with --rules"
        error = TargetLacks if any(part.type.is_float for part in (e, *e.args)) else CannotCompile
        return error(f"{self.target.name} has no instruction for {what}", hint=hint)

    def unsettled(self) -> CannotCompile | StepLimit:
        """The shipped rules end, so an expression on which no added rule fired is just too large."""
        added = {rewrite.rule for index in self._indexes[:-1] for rewrite in index.rewrites()}
        suspects = ", ".join(dict.fromkeys(step.rule for step in self.steps if step.rule in added))
        if not suspects:
            return CannotCompile("the expression is too deep to lower", hint="split it in two")
        return StepLimit("selection did not settle", f"these added rules may loop: {suspects}")


def folded_scalar(e: Expr) -> Expr:
    """Vectors are left alone: lowering has arranged their lanes."""
    if e.type.lanes:
        return e
    return folded(fold(e) if e.op in ("select", "and", "or") else e)


class Pass:
    """Rewrites each node once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._done: dict[Expr, Expr] = {}

    def __call__(self, e: Expr) -> Expr:
        if e.op == "lit" or e in self._context.lowered:
            return e
        if e not in self._done:
            result = self._done[e] = self._rewrite(e)
            self._done[result] = result
        return self._done[e]

    def _rewrite(self, e: Expr) -> Expr:
        raise NotImplementedError

    def _operands(self, e: Expr) -> Expr:
        """`e` with its operands rewritten."""
        return folded_scalar(with_operands(e, [self(arg) for arg in shown_operands(e)]))
