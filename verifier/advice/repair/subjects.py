"""A refuted rule, as something that a condition can be added to in the words of its own source."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from pathlib import Path
from typing import NamedTuple

from ...ir.expr import TRUE, Expr, apply, broadcast, conjuncts, variables
from ...ir.rule import Instance, Instances, Meaning, ReadOptions, Rule, TableEntry, Unsupported
from ...ir.source import InputError, Source, is_rule_file, read_source
from ...ir.types import BOOL, Type, scalar_type
from ...readers.language.files import read_module
from ...readers.language.parser import parse
from ...readers.language.rules import build_rule
from ...readers.language.scope import Module
from ...readers.patterns.dialect import assumes_no_overflow
from ...support.registry import adapter_named
from ..spelling import Spelling, joined
from . import editing
from .proposal import Repair
from .wording import wording

# To give up types loses more than the share of them says: no input at those types is left.
_NARROWED = 0.75
# The share of each class of types in the expressions that compilers simplify, as a guess.
_INDEX, _FLOAT, _NARROW, _UNSIGNED = 0.8, 0.04, 0.07, 0.09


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

    def at(self, number: int) -> Expr:
        """Raises Unsupported if the tests cannot be joined."""
        if not all(number in test for test in self.tests):
            raise Unsupported("an instance has no such test")
        parts = [test[number] for test in self.tests]
        parts = parts if self.any else [part for whole in parts for part in conjuncts(whole)]
        shapes = {part.type.lanes for part in parts if part.type.lanes}
        if len(shapes) > 1 or (shapes and self.any):
            raise Unsupported("its tests are not about the same lanes")
        for lanes in shapes:
            parts = [part if part.type.lanes else broadcast(part, lanes) for part in parts]
        return reduce(lambda a, b: apply("or" if self.any else "and", a, b), parts) if parts else TRUE

    def first(self, narrowing: Narrowing) -> int:
        return next(n for n in narrowing.instances if all(n in test for test in self.tests))


class BrokenRule:
    """A rule of a source that we have no printer for. Its repair is given in the rule language."""

    def __init__(self, rule: Rule, options: ReadOptions) -> None:
        self.rule, self.options = rule, options
        self.instances = rule.meaning.instances()
        bound = [v for instance in self.instances for v in variables(instance.lhs)]
        lanes = [name for instance in self.instances for name in instance.lane_symbols]
        self.free_to_pin = {*rule.constants, *lanes, *(v.value for v in bound if v.type == BOOL)}

    def names(self, number: int) -> Collection[str]:
        """The variables that a condition may mention."""
        instance = self.instances[number]
        return {v.value for v in variables(instance.lhs) if " " not in v.value} | set(instance.lane_symbols)

    def type_names(self, number: int) -> Mapping[str, str]:
        return {}

    def can_say(self, number: int, test: Expr) -> bool:
        return True

    def narrowings(self, refuted: Collection[int]) -> Iterator[Narrowing]:
        yield Narrowing(tuple(range(len(self.instances))))

    def mended(self, narrowing: Narrowing, condition: Condition) -> tuple[Meaning, Repair]:
        """The rule as its front end reads it with the repair. Raises Unsupported if it cannot."""
        instances = [i._replace(when=(*i.when, condition.at(n))) for n, i in enumerate(self.instances)]
        return Instances(tuple(instances)), self._repair(narrowing, condition)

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

    def mended(self, narrowing: Narrowing, condition: Condition) -> tuple[Meaning, Repair]:
        repair, (source, module) = self._repair(narrowing, condition), self._file
        try:
            source = source._replace(text=editing.repaired(source, {self.rule.id: repair}))
            syntax = next(rule for rule in parse(source).rules if rule.name.text == self.rule.id)
            return build_rule(syntax, module, source.lines(), self.options).meaning, repair
        except InputError as error:
            raise Unsupported(error.message) from None


class _InPatternLanguage(BrokenRule):
    """A rule of another compiler's simplifier."""

    def __init__(self, rule: Rule, entry: TableEntry, options: ReadOptions) -> None:
        super().__init__(rule, options)
        self._entry = entry
        self._syntax: type[Spelling] = adapter_named(rule.origin).part("spelling")
        self._sayable: dict[Expr, bool] = {}

    def names(self, number: int) -> Collection[str]:
        return set(self._entry.names()).difference(self.instances[number].lane_symbols)

    def type_names(self, number: int) -> Mapping[str, str]:
        root = self.instances[number].lhs.type.element
        return {str(root): "T"} if root != BOOL else {}

    def _words(self, number: int) -> Spelling:
        names = {name: name for name in self.names(number)}
        return self._syntax(self.instances[number].lhs, self.rule.constants, names)

    def can_say(self, number: int, test: Expr) -> bool:
        if test not in self._sayable:
            try:
                self._sayable[test] = bool(self._words(number).guard([test]))
            except Unsupported:
                self._sayable[test] = False
        return self._sayable[test]

    def narrowings(self, refuted: Collection[int]) -> Iterator[Narrowing]:
        yield from super().narrowings(refuted)
        typed = [_machine_types(instance) for instance in self.instances]
        numbers = [
            n
            for n in self._entry.names()
            if all(n in types for types in typed) and any(t[n] != BOOL for t in typed)
        ]
        if not numbers:
            return
        name = min(numbers, key=lambda name: name in self.rule.constants)
        present = {types[name] for types in typed}
        kinds = {type.is_float for type in present}
        for family in dict.fromkeys(_families([t for t in self._entry.types if t.is_float in kinds])):
            if 0 < len(kept := present.intersection(family)) < len(present):
                positions = tuple(number for number, types in enumerate(typed) if types[name] in kept)
                yield Narrowing(positions, _worth(kept) / _worth(present), family, name)

    def mended(self, narrowing: Narrowing, condition: Condition) -> tuple[Meaning, Repair]:
        number = condition.first(narrowing)
        words = self._words(number)
        tests = words.guard([condition.at(number)])
        if narrowing.types:
            typed = next(v for v in variables(words.lhs) if v.value == narrowing.of)
            tests.insert(0, words.type_test(typed, narrowing.types))
        guard = joined("&&", tests).text
        left = {_machine_types(self.instances[n]).get(narrowing.of) for n in narrowing.instances}
        repair = self._repair(
            narrowing._replace(types=tuple(t for t in narrowing.types if t in left)), condition
        )
        return self._entry.guarded(guard), repair._replace(guard=guard)


def _machine_types(instance: Instance) -> dict[str, Type]:
    exact = {value.expr: value.type for value in instance.machine_values}
    return {v.value: exact.get(v, v.type.element) for v in variables(instance.lhs)}


def _families(types: Sequence[Type]) -> list[tuple[Type, ...]]:
    """The sets of types that the compilers' own guards name."""
    return [
        tuple(type for type in types if not type.is_float),
        tuple(type for type in types if assumes_no_overflow(type) or type.is_float),
        tuple(filter(assumes_no_overflow, types)),
        *(
            tuple(type for type in types if type.kind in kinds)
            for kinds in (["i"], ["u", "bool"], ["f", "bf"])
        ),
    ]


def _worth(types: Collection[Type]) -> float:
    def share(type: Type) -> float:
        return (
            _INDEX
            if assumes_no_overflow(type)
            else _FLOAT
            if type.is_float
            else _NARROW
            if type.kind == "i"
            else _UNSIGNED
        )

    return sum(set(map(share, types)))


def subject_of(rule: Rule, options: ReadOptions) -> BrokenRule:
    if (entry := rule.meaning.in_table()) and "spelling" in adapter_named(rule.origin).parts:
        return _InPatternLanguage(rule, entry, options)
    return (_InRuleFile if is_rule_file(rule.file) else BrokenRule)(rule, options)
