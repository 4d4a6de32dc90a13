"""What a run may take for granted of the transfer functions that it calls.

Each promises something of all the values in its arguments. That is said of the values which the run is about.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import product
from typing import TypeVar

from ....ir.expr import TRUE, Expr, all_of, apply, implies, negation, nodes, variable
from ....ir.types import BOOL, INT
from ....readers.analyses.domains import Abstract, Bits, Bounds, whole
from ....readers.cpp.logic import both, either
from .domains import Alignment, Part, consequences, has_no_top_one, on_each_path
from .library import Use
from .operators import ON_BITS, Role

Built = TypeVar("Built")
_MAX_VALUES = 30


def on_bits_by_name(op: str, xs: Sequence[Expr]) -> Expr:
    """A sketch needs only that it is the same wherever it is said."""
    return variable(f"{op} of {' and '.join(sorted(str(x.value) for x in xs))}", INT)


class Promises:
    def __init__(self, subject: Sequence[Expr], hints: Sequence[Expr], inspected: Set[Part]) -> None:
        """That an alignment contains a value is a truth of its own, unless it is `inspected`."""
        self._subject, self._hints, self._inspected = subject, hints, inspected
        # For each part that is all variables, the values that it may be known to contain.
        self._values: dict[Part, list[Expr]] = {}
        self._owners: dict[Expr, Part] = {}
        self._truths: dict[tuple[Part, Expr], Expr] = {}
        self.facts: list[Expr] = []
        # The alignments from whose numbers the code has made another.
        self.sources: set[Part] = set()

    def contains(self, parts: Iterable[Abstract], x: Expr) -> Expr:
        return all_of(
            on_each_path(part, lambda own: self._said(own, x))
            if isinstance(part, Alignment | Bits)
            else part.contains(x)
            for part in parts
        )

    def _said(self, part: Part, x: Expr) -> Expr:
        if isinstance(part, Bounds) or part not in self._values:
            sources = (self._owners.get(e) for e in nodes(*part))
            self.sources.update(each for each in sources if isinstance(each, Alignment))
            return part.contains(x)
        if part in self._inspected:
            return part.contains(x)
        truth = self._truths.setdefault((part, x), variable(f"contains {len(self._truths)}", BOOL))
        return both(truth, consequences(part, x))

    def give(self, parts: Sequence[Part], values: Sequence[Expr], when: Expr = TRUE) -> None:
        self._note(parts, list(values))
        self.facts += [implies(when, self.contains(parts, x)) for x in values]

    def give_of_equals(self, parts: Sequence[Part], values: Sequence[Expr], when: Expr) -> None:
        """A visitor may hand on the info of an expression that equals its node."""
        for x, other in product(values, self._subject):
            if other is not x:
                self.facts.append(implies(both(when, apply("eq", x, other)), self.contains(parts, other)))

    def _note(self, parts: Sequence[Part], values: list[Expr]) -> None:
        for part in parts:
            self._values[part] = values
            self._owners |= {field: part for field in part if field.op == "var"}

    def _values_in(self, operand: list[Part] | Expr) -> list[Expr]:
        if isinstance(operand, Expr):
            return [whole(operand)]
        found: list[Expr] = []
        for part in operand:
            fields = nodes(*part[:2], operands=lambda e: e.args[1:] if e.op == "select" else e.args)
            owners = dict.fromkeys(self._owners[e] for e in fields if e in self._owners)
            found += [x for owner in owners for x in self._values[owner]]
            if _is_point(part):
                found.append(whole(part[1]))
            elif any(e.args and e.op != "select" for e in fields) or not owners:
                found += self._hints
        return list(dict.fromkeys(found or self._subject))

    def take(self, use: Use) -> None:
        operator, lists = use.operator, [self._values_in(operand) for operand in use.operands]
        rows: Iterable[Sequence[Expr]] = product(*lists)
        if operator.role is Role.MEETS or operator.op == "cast":
            shared = dict.fromkeys(x for each in lists for x in each)
            also = self._subject if operator.op in ("intersect", "from_bits") else ()
            rows = ([x] * len(lists) for x in dict.fromkeys([*shared, *also]))
        promised = [each for xs in list(rows)[:_MAX_VALUES] for each in self._promised(use, xs)]
        if operator.op in ("to_bits", *ON_BITS.values()):
            self.facts.append(implies(both(use.when, _is_unsigned(use)), has_no_top_one(use.result)))
        self._note(use.result, list(dict.fromkeys(x for _, x in promised)))
        self.facts += [implies(when, self.contains(use.result, x)) for when, x in promised]
        for x in self._values[use.result[0]]:
            for other in self._subject:
                if other is not x:
                    holds = all_of([use.when, apply("eq", x, other), self.contains(use.result, x)])
                    self.facts.append(implies(holds, self.contains(use.result, other)))

    def _promised(self, use: Use, xs: Sequence[Expr]) -> Iterator[tuple[Expr, Expr]]:
        pairs = zip(use.operands, xs, strict=True)
        given = all_of([use.when, *(self.contains(each, x) for each, x in pairs if isinstance(each, list))])
        if use.operator.op == "from_bits" and use.type:
            given = both(given, either(use.type.is_signed, _is_unsigned(use._replace(type=None))))
        if use.operator.op in ON_BITS.values():
            if all(x.op == "var" for x in xs):
                yield given, on_bits_by_name(use.operator.op, xs)
            return
        for condition, result in use.operator.results(xs, use.type):
            yield both(given, condition), result


def promised(
    subject: Sequence[Expr], hints: Sequence[Expr], build: Callable[[Promises], Built]
) -> tuple[Built, list[Expr]]:
    """What `build` makes, and the facts that go with it. Alignments are opaque if the code lets them be."""
    promises = Promises(subject, hints, set())
    built = build(promises)
    if promises.sources:
        built = build(promises := Promises(subject, hints, promises.sources))
    return built, promises.facts


def _is_unsigned(use: Use) -> Expr:
    if use.type:
        return negation(use.type.is_signed)
    return has_no_top_one(part for each in use.operands if isinstance(each, list) for part in each)


def _is_point(part: Part) -> bool:
    if isinstance(part, Bits):
        return False
    return (
        part.low is part.high and part.has_low is TRUE
        if isinstance(part, Bounds)
        else part.modulus.op == "lit" and not part.modulus.value
    )
