"""A refuted rule, as something that a condition can be added to in the words of its own source."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from pathlib import Path
from typing import NamedTuple

from ...ir.expr import TRUE, Expr, apply, broadcast, conjuncts, literal, nodes, variables
from ...ir.rule import Instance, Instances, Meaning, ReadOptions, Rule, TableEntry, Unsupported
from ...ir.source import InputError, Source, is_rule_file, read_source
from ...ir.types import BOOL, INT, Type, scalar_type
from ...readers.language.files import read_module
from ...readers.language.parser import parse
from ...readers.language.rules import build_rule
from ...readers.language.scope import Module
from ...semantics.division import OPERATORS as DIVISIONS
from ...support.registry import adapter_named
from ..spelling import Spelling, in_conjunction, is_divisibility, joined
from . import editing
from .candidates import within_32_bits
from .proposal import Repair
from .wording import wording

# To give up types loses more than the share of them says: no input at those types is left.
_NARROWED = 0.75
# The share of each class of types in the expressions that compilers simplify, as a guess.
_INDEX, _FLOAT, _NARROW, _UNSIGNED = 0.8, 0.04, 0.07, 0.09
# For each operator inside a compiler's guard, where nearly all compare a variable with another or a number.
_ODD = 40


class Narrowing(NamedTuple):
    instances: tuple[int, ...]
    # How much of the rule is left, from 0 to 1.
    worth: float = 1
    # The types that are left, and the `for` name or the variable that has them. None are dropped if empty.
    types: tuple[Type, ...] = ()
    of: str = ""


class Condition(NamedTuple):
    """The tests of a repair, in each instance that has been sampled."""

    tests: Sequence[Mapping[int, Expr]]
    any: bool
    # These must hold besides.
    safeguards: Sequence[Mapping[int, Expr]] = ()

    def at(self, number: int) -> Expr:
        """Raises Unsupported if the tests cannot be joined."""
        if not self._has(number):
            raise Unsupported("an instance has no such test")
        parts = [test[number] for test in self.tests]
        parts = parts if self.any else [part for whole in parts for part in conjuncts(whole)]
        shapes = {part.type.lanes for part in parts if part.type.lanes}
        if len(shapes) > 1 or (shapes and self.any):
            raise Unsupported("its tests are not about the same lanes")
        for lanes in shapes:
            parts = [part if part.type.lanes else broadcast(part, lanes) for part in parts]
        whole = reduce(lambda a, b: apply("or" if self.any else "and", a, b), parts) if parts else TRUE
        besides = [test[number] for test in self.safeguards]
        return (
            Condition([{number: part} for part in (*besides, whole)], False).at(number) if besides else whole
        )

    def first(self, narrowing: Narrowing) -> int:
        return next(n for n in narrowing.instances if self._has(n))

    def _has(self, number: int) -> bool:
        return all(number in test for test in (*self.tests, *self.safeguards))


class BrokenRule:
    """A rule of a source that we have no printer for. Its repair is given in the rule language."""

    def __init__(self, rules: Sequence[Rule], options: ReadOptions) -> None:
        """Only rules of a simplifier's source are ever more than one."""
        self.rule, self.options = rules[0], options
        self.constants = frozenset(name for rule in rules for name in rule.constants)
        self.instances: list[Instance] = []
        # For each rule, the positions of its instances.
        self.numbers: list[range] = []
        for rule in rules:
            first = len(self.instances)
            self.instances += rule.meaning.instances()
            self.numbers.append(range(first, len(self.instances)))
        bound = [v for instance in self.instances for v in variables(instance.lhs)]
        lanes = [name for instance in self.instances for name in instance.lane_symbols]
        self.free_to_pin = {*self.constants, *lanes, *(v.value for v in bound if v.type == BOOL)}

    def names(self, number: int) -> Collection[str]:
        """The variables that a condition may mention."""
        instance = self.instances[number]
        return {v.value for v in variables(instance.lhs) if " " not in v.value} | set(instance.lane_symbols)

    def type_names(self, number: int) -> Mapping[str, str]:
        return {}

    def can_say(self, number: int, test: Expr) -> bool:
        return True

    def safeguards(self, number: int) -> list[list[Expr]]:
        """Tests that nearly all real inputs pass, in the order in which they are taken to ease a proof.

        The first list is also taken if it shuts out a counterexample.
        """
        return []

    def oddity(self, test: Expr) -> float:
        """What a test costs beyond its length, for being unlike those that the rule's authors write."""
        return 0

    def narrowings(self, refuted: Collection[int]) -> Iterator[Narrowing]:
        yield Narrowing(tuple(range(len(self.instances))))

    def mended(self, narrowing: Narrowing, condition: Condition) -> tuple[list[Meaning], Repair]:
        """The rules as their front end reads them with the repair. Raises Unsupported if it cannot."""
        instances = [i._replace(when=(*i.when, condition.at(n))) for n, i in enumerate(self.instances)]
        return [Instances(tuple(instances))], self._repair(narrowing, condition)

    def _repair(self, narrowing: Narrowing, condition: Condition) -> Repair:
        number = condition.first(narrowing)
        when = wording(self.type_names(number))(condition.at(number))
        return Repair(when, tuple(map(str, narrowing.types)), narrowing.of)


class _InRuleFile(BrokenRule):
    @cached_property
    def _file(self) -> tuple[Source, Module]:
        path = Path(self.rule.file)
        return read_source(path), read_module(path)

    def type_names(self, number: int) -> Mapping[str, str]:
        return {
            type: name for name, type in reversed(self.instances[number].bindings) if isinstance(type, str)
        }

    def narrowings(self, refuted: Collection[int]) -> Iterator[Narrowing]:
        yield from super().narrowings(refuted)
        # Under --types some are out of sight, and a new list would lose them.
        for name in () if self.options.types else editing.type_lists(self._file[0], self.rule.id):
            chosen = [scalar_type(str(dict(instance.bindings)[name])) for instance in self.instances]
            every = list(dict.fromkeys(filter(None, chosen)))
            families = [[t for t in every if t not in {chosen[number] for number in refuted}]]
            families += [
                [t for t in every if t.kind in kinds] for kinds in (["u"], ["i", "int"], ["i", "u", "int"])
            ]
            for kept in dict.fromkeys(tuple(types) for types in families if 0 < len(types) < len(every)):
                numbers = tuple(number for number, type in enumerate(chosen) if type in kept)
                yield Narrowing(numbers, _NARROWED * len(kept) / len(every), kept, name)

    def mended(self, narrowing: Narrowing, condition: Condition) -> tuple[list[Meaning], Repair]:
        repair, (source, module) = self._repair(narrowing, condition), self._file
        try:
            source = source._replace(text=editing.repaired(source, {self.rule.id: repair}))
            syntax = next(rule for rule in parse(source).rules if rule.name.text == self.rule.id)
            return [build_rule(syntax, module, source.lines(), self.options).meaning], repair
        except InputError as error:
            raise Unsupported(error.message) from None


class _InPatternLanguage(BrokenRule):
    """The rules of another compiler's simplifier that are under one guard."""

    def __init__(self, rules: Sequence[Rule], entries: Sequence[TableEntry], options: ReadOptions) -> None:
        super().__init__(rules, options)
        self._entries = entries
        self._names = [name for name in entries[0].names() if all(name in e.names() for e in entries)]
        self._syntax: type[Spelling] = adapter_named(self.rule.origin).part("spelling")
        self._sayable: dict[Expr, bool] = {}

    def names(self, number: int) -> Collection[str]:
        return set(self._names).difference(self.instances[number].lane_symbols)

    def type_names(self, number: int) -> Mapping[str, str]:
        root = self.instances[number].lhs.type.element
        return {str(root): "T"} if root != BOOL else {}

    def _words(self, number: int) -> Spelling:
        names = {name: name for name in self.names(number)}
        return self._syntax(self.instances[number].lhs, self.constants, names)

    def can_say(self, number: int, test: Expr) -> bool:
        if test not in self._sayable:
            try:
                self._sayable[test] = bool(self._words(number).guard([test]))
            except Unsupported:
                self._sayable[test] = False
        return self._sayable[test]

    def safeguards(self, number: int) -> list[list[Expr]]:
        lhs = self.instances[number].lhs
        constants = [v for v in variables(lhs) if v.value in self.constants and v.type.is_integer]
        divisors = variables(*(e.args[1] for e in nodes(lhs) if e.op in DIVISIONS and _is_one(e.args[1])))
        return [
            [apply("gt", v, literal(0, v.type)) for v in constants if v in divisors],
            [test for v in constants if v.type == INT for test in within_32_bits(v)],
        ]

    def oddity(self, test: Expr) -> float:
        if is_divisibility(test):
            return _ODD * (test.op == "ne")
        operators = sum(bool(e.args) and e.op not in ("call", "broadcast") for e in nodes(*test.args))
        excludes_one = test.op == "ne" and test.args[1].op == "lit" and 0 < abs(test.args[1].value) < 1 << 31
        return _ODD * (operators + excludes_one)

    def narrowings(self, refuted: Collection[int]) -> Iterator[Narrowing]:
        yield from super().narrowings(refuted)
        typed = {n: _machine_types(each) for n, each in enumerate(self.instances) if not each.doubt}
        numbers = [
            n
            for n in self._names
            if all(n in types for types in typed.values()) and any(t[n] != BOOL for t in typed.values())
        ]
        if not numbers:
            return
        name = min(numbers, key=lambda name: name in self.constants)
        present = {types[name] for types in typed.values()}
        kinds = {type.is_float for type in present}
        types = [type for type in self._entries[0].types if type.is_float in kinds]
        # Without its index types a rule is as good as deleted.
        needed = {type for type in present if type.is_wide_signed}
        for family in dict.fromkeys(_families(types, self._syntax.DIALECT.fast_maths)):
            if 0 < len(kept := present.intersection(family)) < len(present) and kept >= needed:
                positions = tuple(number for number, own in typed.items() if own[name] in kept)
                yield Narrowing(positions, _worth(kept) / _worth(present), family, name)

    def mended(self, narrowing: Narrowing, condition: Condition) -> tuple[list[Meaning], Repair]:
        number = condition.first(narrowing)
        words = self._words(number)
        tests = words.guard([*self._safe_divisors(words, condition.at(number)), condition.at(number)])
        if narrowing.types:
            typed = next(v for v in variables(words.lhs) if v.value == narrowing.of)
            tests.insert(0, words.type_test(typed, narrowing.types))
        guard = joined("&&", tests).text
        left = {_machine_types(self.instances[n]).get(narrowing.of) for n in narrowing.instances}
        repair = self._repair(
            narrowing._replace(types=tuple(t for t in narrowing.types if t in left)), condition
        )
        repair = repair._replace(guard=guard, tests=tuple(map(in_conjunction, tests)))
        return [entry.guarded(guard) for entry in self._entries], repair

    def _safe_divisors(self, words: Spelling, condition: Expr) -> Iterator[Expr]:
        """Where a guard is plain C++, it would trap on the lowest integer and -1."""
        for e in nodes(condition) if not words.DIALECT.checks_folds else ():
            if e.op in DIVISIONS and words.is_constant(e) and variables(divisor := e.args[1]):
                yield apply("gt", divisor, literal(0, divisor.type))


def _is_one(e: Expr) -> bool:
    """Whether it is a variable, perhaps in every lane."""
    return (e.args[0] if e.op == "broadcast" else e).op == "var"


def _machine_types(instance: Instance) -> dict[str, Type]:
    exact = {value.expr: value.type for value in instance.machine_values}
    return {v.value: exact.get(v, v.type.element) for v in variables(instance.lhs)}


def _families(types: Sequence[Type], fast_maths: bool) -> list[tuple[Type, ...]]:
    """The sets of types that the compilers' own guards name."""
    return [
        tuple(type for type in types if not type.is_float),
        tuple(type for type in types if type.is_wide_signed or (type.is_float and fast_maths)),
        tuple(type for type in types if type.is_wide_signed),
        *(
            tuple(type for type in types if type.kind in kinds)
            for kinds in (["i"], ["u", "bool"], ["f", "bf"])
        ),
    ]


def _worth(types: Collection[Type]) -> float:
    def share(type: Type) -> float:
        return (
            _INDEX
            if type.is_wide_signed
            else _FLOAT
            if type.is_float
            else _NARROW
            if type.kind == "i"
            else _UNSIGNED
        )

    return sum(set(map(share, types)))


def subject_of(rules: Sequence[Rule], options: ReadOptions) -> BrokenRule:
    entries = [entry for rule in rules if (entry := rule.meaning.in_table())]
    if entries and "spelling" in adapter_named(rules[0].origin).parts:
        return _InPatternLanguage(rules, entries, options)
    return (_InRuleFile if is_rule_file(rules[0].file) else BrokenRule)(rules, options)
