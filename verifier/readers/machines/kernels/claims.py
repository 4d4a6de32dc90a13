"""That a thread of compiled code does what the same thread of its source does, as instances to prove."""

from collections.abc import Iterator
from typing import NamedTuple

from ....ir.expr import (
    TRUE,
    Expr,
    all_of,
    any_of,
    apply,
    implies,
    literal,
    negation,
    nodes,
    rebuilder,
    variables,
)
from ....ir.rule import Assumption, Basis, Instance
from ....ir.types import BOOL, INT
from ....semantics.division import OPERATORS as DIVISIONS
from ....semantics.scalarize import Scalarizer
from ..words import build, convert, from_bits, simplified, simplifier
from .contents import Contents, Effects, MatchedContents
from .fillings import satisfiable
from .floats import canonical, unfused
from .indices import Indices
from .samples import Samples
from .schedule import coverage, races, witnesses
from .source import AXES, KernelSource, counter
from .traces import OFFSET, Access, Trace, trace_of

DEFINED = "a defined source: no zero divisor, overlong shift or float that does not fit its integer"
LOADED_INDICES = "loaded indices: data that the source uses as an index, unchanged, lies within its dimension"


class Claim(NamedTuple):
    instance: Instance
    # What happens at a counterexample.
    failure: str
    # The element at which it does.
    access: Access | None = None


class Comparison:
    """With `is_exact`, a counterexample is a real one. Without, a proof is far easier, and as good."""

    def __init__(self, source: KernelSource, code: Trace, is_exact: bool) -> None:
        self._source, self._witnesses = source, list(witnesses(source))
        self._samples = None if is_exact else Samples(source, self._witnesses)
        self.contents = MatchedContents(self._samples) if self._samples else Contents()
        self._wanted = Effects(trace_of(source), self.contents, source, is_source=True)
        self._source_lemmas = set(self.contents.lemmas)
        self._compiled = Effects(code, self.contents, source, is_source=False)
        self._in_launch = tuple(counter(axis, extent).in_range for axis, extent in source.launch.items())
        self._scalars, self._indices = Scalarizer(), Indices()
        self._given = {fact: text for fact, text in self._preconditions() if fact is not TRUE}
        self._assumes = tuple(dict.fromkeys([*code.assumes, *self._given.values()]))
        facts = self._wanted.conditions
        # A thread in which no data meets the facts must do without them.
        is_possible = self._can_hold(all_of([*self._given, *facts])) if facts else TRUE
        self._context = tuple(
            Assumption(
                Basis.NO_OVERFLOW, text, implies(is_possible, all_of(e for e in facts if facts[e] == text))
            )
            for text in dict.fromkeys(facts.values())
        )

    def _can_hold(self, fact: Expr) -> Expr:
        return satisfiable(fact, self.contents.elements, self._source.launch)

    def _defined(self, e: Expr) -> Expr:
        return simplified(self._scalars.defined(e))

    def _preconditions(self) -> Iterator[tuple[Expr, str]]:
        for is_store, condition, _, offset, bits in self._wanted.accesses:
            parts = [self._defined(offset), self._defined(bits) if is_store else TRUE]
            yield all_of([self._defined(condition), implies(condition, all_of(parts))]), DEFINED
        for condition, index, extent in self._wanted.indices:
            if _is_datum(index):
                inside = build("lt", convert(OFFSET, index), literal(extent, OFFSET))
                yield implies(condition, inside), LOADED_INDICES

    def _instance(self, wanted: Expr, found: Expr, *when: Expr) -> Instance:
        instance = Instance(wanted, found, (*self._in_launch, *when), assumes=self._assumes, is_path=True)
        if _reads_data(wanted, found, *when) or not all(map(_reads_data, self._given)):
            # A counterexample must give values to the variables of the context too.
            named = all_of(apply("same", v, v) for v in variables(*self._wanted.conditions))
            return instance._replace(when=(*instance.when, *self._given, named), context=self._context)
        return instance

    def claims(self) -> list[Claim]:
        doubts = [*map(coverage, self._witnesses), *races(self._source)]
        for load in self._wanted.initialised:
            doubt = f"a thread that may read an element of `{load.array.name}` that it did not write"
            doubts.append(Instance(TRUE, load.bits, self._in_launch, doubt=doubt))
        doubt = "a source that may be undefined in some thread whatever the data, as by a zero divisor"
        doubts.append(Instance(TRUE, self._can_hold(all_of(self._given)), self._in_launch, doubt=doubt))
        found = [Claim(each, each.doubt) for each in doubts]
        for lemma in self.contents.lemmas:
            # The preconditions are stated by means of the source's lemmas, which must not rest on them.
            alone = Instance(TRUE, lemma, self._in_launch, is_path=True)
            found.append(Claim(alone if lemma in self._source_lemmas else self._instance(TRUE, lemma), ""))
        found += [Claim(self._instance(TRUE, need), text) for need, text in self._compiled.conditions.items()]
        for store in self._compiled.stores():
            is_wanted = self._instance(TRUE, implies(store.condition, self._wanted.writes(store)))
            found.append(Claim(is_wanted, "the thread writes {}, which its source does not", store))
        found += self._values()
        found = [each._replace(instance=self._over_integers(each.instance)) for each in found]
        open_claims = {each.instance: each for each in found if each.instance.lhs is not each.instance.rhs}
        return [*open_claims.values(), Claim(self._instance(TRUE, TRUE), "")]

    def _over_integers(self, instance: Instance) -> Instance:
        """Data stay as they are, unless they are divided: a solver does badly on integers beside bits."""
        restated, (lhs, rhs) = self._indices.restated, instance[:2]
        divides = lhs.type.wraps and any(e.op in DIVISIONS and _reads_data(e) for e in nodes(lhs))
        if self._samples and divides and _is_over_integers(equal := restated(build("eq", lhs, rhs))):
            context = tuple(fact._replace(condition=restated(fact.condition)) for fact in instance.context)
            return instance._replace(
                lhs=TRUE, rhs=equal, when=tuple(map(restated, instance.when)), context=context
            )
        if not self._samples and lhs is not TRUE:
            return instance
        rhs, *when = (
            restated(e) if e.type == BOOL and (instance.doubt or not _reads_data(e)) else e
            for e in (rhs, *instance.when)
        )
        return instance._replace(rhs=rhs, when=tuple(when))

    def _values(self) -> Iterator[Claim]:
        taken_back, respelt = rebuilder(unfused, {}), canonical()
        last = {(each.condition, each.array, each.offset): each for each in self._wanted.stores()}
        for store in last.values():
            if not self._source.is_shared(store.array):
                continue
            # A bool must be a byte of 0 or 1.
            type = store.bits.type if store.array.type == BOOL else store.array.type
            wanted, found = (from_bits(type, side.held(store)) for side in (self._wanted, self._compiled))
            # Only a value that comes from the same array may be there already.
            if set(variables(store.condition, wanted)).isdisjoint(self.contents.variables_of(store.array)):
                is_written = self._instance(TRUE, implies(store.condition, self._compiled.writes(store)))
                yield Claim(is_written, "the thread does not write {}", store)
            for when, known in self._cases(store.condition, wanted, found):
                in_case = simplifier(known)
                sides = [respelt(taken_back(in_case(side))) for side in (wanted, found)]
                instance = self._instance(*sides, store.condition, when)
                # The last case is mostly empty, and the search for a thread in it shows that quickly.
                instance = instance._replace(is_path=bool(known) or when is TRUE)
                yield Claim(instance, "the thread leaves a wrong value in {}", store)

    def _cases(self, happens: Expr, *sides: Expr) -> Iterator[tuple[Expr, dict[Expr, Expr]]]:
        """Each way in which sampled threads make the choices that depend on no data, then all others."""
        seen = []
        if self._samples:
            choices = self._choices(*sides)
            rows = zip(self._samples.of(happens), *map(self._samples.of, choices), strict=True)
            for truths in dict.fromkeys(row[1:] for row in rows if row[0]):
                known = {e: literal(truth, BOOL) for e, truth in zip(choices, truths, strict=True)}
                seen.append(all_of(e if truth.value else negation(e) for e, truth in known.items()))
                yield seen[-1], known
        if TRUE not in seen:
            yield negation(any_of(seen)), {}

    def _choices(self, *roots: Expr) -> list[Expr]:
        """The largest conditions that depend on the thread alone, and that are always defined."""
        on_data: set[Expr] = set()
        for e in nodes(*roots):
            if (e.op == "var" and e.value not in AXES) or not on_data.isdisjoint(e.args):
                on_data.add(e)
        above = nodes(*roots, operands=lambda e: e.args if e in on_data or e.type != BOOL else ())
        tests = [e for e in above if e.type == BOOL and e.args and e not in on_data]
        return [e for e in tests if self._defined(e) is TRUE]


def _is_over_integers(e: Expr) -> bool:
    return all(part.op == "var" or part.type in (INT, BOOL) for part in nodes(e))


def _is_datum(e: Expr) -> bool:
    """Whether it is an integer that the kernel was given, and not one that it computed."""
    if e.op in ("cast", "select"):
        return all(map(_is_datum, e.args[e.op == "select" :]))
    return e.op == "var" and e.type.wraps and e.value not in AXES


def _reads_data(*roots: Expr) -> bool:
    return any(v.value not in AXES for v in variables(*roots))
