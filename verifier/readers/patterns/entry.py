"""What lint and repair may ask of a rule in a compiler's pattern language."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from ...ir.expr import Expr, literal
from ...ir.rule import Form, Instance, Meaning
from ...ir.types import Type
from . import terms
from .case import RuleCase
from .terms import Op, Term

if TYPE_CHECKING:
    from .recipe import Recipe

# What a pattern or a guard may ask that an instance does not record.
_UNRECORDED = frozenset[Op]({"maybe", "is constant", "marked", "overflow", "analysis", "no wrap", "fconst"})
# A guard that asks these is not about values alone, so a proof cannot show that it is idle.
_NOT_ABOUT_VALUES = frozenset[Op](
    {*terms.TYPE_QUERIES, "maybe", "is constant", "overflows", "no wrap", "analysis"}
)


class PatternEntry:
    def __init__(self, recipe: "Recipe") -> None:
        self._recipe, dialect = recipe, recipe.dialect
        self.table, self.repeats, self.types = dialect.name, not dialect.intrinsics, dialect.types

    def forms(self) -> list[Form]:
        return list(map(_form, self._recipe.cases))

    @cached_property
    def _variables(self) -> dict[str, Term]:
        own = [case for case in self._recipe.cases if not case.is_borrowed] or self._recipe.cases
        each = [terms.variables(case.lhs) for case in own]
        return {v.name: v for v in each[0] if v.name.isidentifier() and all(v in other for other in each)}

    def names(self) -> list[str]:
        return list(self._variables)

    def certain_instances(self, type: Type) -> tuple[Instance, ...]:
        # A guard is taken for what it asks, and not for how the compiler's analysis answers.
        cases = tuple(
            case._replace(guards=tuple(map(terms.as_written, case.guards)))
            for case in filter(_is_certain, self._recipe.cases)
        )
        options = replace(self._recipe.options, types=frozenset({type}))
        return replace(self._recipe, cases=cases, options=options).instances()

    def folds_first(self, e: Expr) -> bool:
        folded = self._recipe.dialect.folded
        return any(e.op == op and e.args[position] is literal(number) for op, position, number in folded)

    def own_guards(self, text: str) -> list[str]:
        return [terms.show(_plain(terms.as_written(guard))) for guard in self._own(text)]

    def without(self, text: str, guards: Collection[int]) -> Meaning:
        dropped = [guard for position, guard in enumerate(self._own(text)) if position in guards]
        return self._with([g for g in case.guards if g not in dropped] for case in self._recipe.cases)

    def guarded(self, guard: str) -> Meaning:
        added = self._recipe.dialect.read_guard(guard, self._variables)
        # A helper's case is about the helper's own operands.
        return self._with([*case.guards, *added * (not case.is_borrowed)] for case in self._recipe.cases)

    def _with(self, guards: Iterable[list[Term]]) -> Meaning:
        pairs = zip(self._recipe.cases, guards, strict=True)
        return replace(self._recipe, cases=tuple(case._replace(guards=tuple(own)) for case, own in pairs))

    def _own(self, text: str) -> list[Term]:
        cases = [case for case in self._recipe.cases if not case.fault]
        return [
            guard
            for guard in (cases[0].guards if cases else ())
            if self._recipe.dialect.is_own_guard(guard, text)
            and terms.variables(written := terms.as_written(guard))
            # That an analysis failed is no fact at all.
            and not (terms.contains(written, "not") and terms.contains(written, "proves"))
            and all(guard in case.guards for case in cases)
            and _NOT_ABOUT_VALUES.isdisjoint(part.op for part in terms.subterms(written))
        ]


def _is_certain(case: RuleCase) -> bool:
    written = terms.subterms(terms.as_written(case.whole))
    return not (case.doubt or case.fault) and all(part.op not in _UNRECORDED for part in written)


def _form(case: RuleCase) -> Form:
    names = {v: v._replace(name=str(number)) for number, v in enumerate(terms.variables(case.lhs))}
    lhs, rhs, *guards = (terms.replaced(term, names) for term in (case.lhs, case.rhs, *case.guards))
    return Form((lhs, rhs), frozenset(guards), terms.show(case.lhs), _is_certain(case))


def _plain(term: Term) -> Term:
    if term.op in ("predicate", "number"):
        return _plain(*term.args)
    term = term.with_args(map(_plain, term.args))
    return Term("marked", term.args, "can_prove") if term.op == "proves" else term
