"""Splits a result into cases: one for each way in which the tests of form on its path can go."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...ir.expr import Expr, literal, negation, nodes
from ...ir.rule import Unsupported
from ...ir.types import BOOL
from ..cpp.logic import Known, is_choice
from ..cpp.scalars import I32
from . import trees
from .elements import ARITHMETIC
from .terms import CONSTANTS, VARIABLES
from .trees import Contents, Holds, Name

MAX_CASES = 20_000
_MATCH = int(Holds.MATCH)
_CHOICE = int(Holds.CHOICE)
_FORMS = frozenset({"intrinsic", "marked", "cast", "satcast", "opaque", "overflow", *ARITHMETIC}) - {"neg"}
_LEAVES = CONSTANTS | {"lit"}


class Requirement(NamedTuple):
    """Not all the conditions hold, or control would have left."""

    conditions: tuple[Expr, ...]
    # Whether the rule says it, as with an assertion. Otherwise it is only context.
    is_stated: bool


@dataclass
class Path:
    """What one case assumes. It changes as the search goes on."""

    known: Known = field(default_factory=Known)
    bindings: dict[Expr, Expr] = field(default_factory=dict)
    # The tests of form that succeeded.
    matched: list[Expr] = field(default_factory=list)
    guards: list[Expr] = field(default_factory=list)
    # What follows from the exits that were not taken.
    context: list[Expr] = field(default_factory=list)
    # Conditions that only chose between values.
    decisions: list[Expr] = field(default_factory=list)
    # Those of them that chose a result after the last match, and so do not decide whether control leaves.
    afterthoughts: list[tuple[Expr, int]] = field(default_factory=list)
    # Conditions with tests of form that failed. Each of the `alternatives` leads to an earlier case.
    missed: list[Expr] = field(default_factory=list)
    alternatives: list[Expr] = field(default_factory=list)
    # Pairs of numbers that the patterns ask to be equal.
    equal: list[Expr] = field(default_factory=list)
    # Counts the ways in which control comes to the exit. The cases of one way differ only in their values.
    way: int = 0


class Splitter:
    def __init__(self, contents: Contents, sees_through_broadcasts: bool) -> None:
        self.path, self._contents = Path(), contents
        self._sees_through_broadcasts = sees_through_broadcasts
        self._count = 0
        # The attempts that some case came to, and those whose pattern can match their subject.
        self.tried: set[object] = set()
        self.possible: set[object] = set()

    def cases(
        self,
        guards: Sequence[Expr],
        values: Sequence[Expr],
        earlier: Sequence[Requirement],
        given: Mapping[Expr, Expr],
    ) -> Iterator[Path]:
        """In the order in which the code tries them."""
        self._values, self._earlier, self._count = values, earlier, 0
        self.path = Path(bindings=dict(given))
        for _ in self._all(list(guards), 0):
            self.path.way += 1
            for _ in self._settle():
                self._count += 1
                if self._count > MAX_CASES:
                    raise Unsupported(f"it has more than the limit of {MAX_CASES} ways to match")
                yield self.path

    @contextmanager
    def _branch(self) -> Iterator[None]:
        path = self.path
        lists: tuple[list[Any], ...] = (
            path.matched,
            path.guards,
            path.context,
            path.decisions,
            path.afterthoughts,
            path.missed,
            path.alternatives,
            path.equal,
        )
        mark, sizes, bound = path.known.mark(), list(map(len, lists)), len(path.bindings)
        try:
            yield
        finally:
            path.known.undo(mark)
            for each, size in zip(lists, sizes, strict=True):
                del each[size:]
            for _ in range(len(path.bindings) - bound):
                path.bindings.popitem()

    def _all(self, conditions: Sequence[Expr], start: int) -> Iterator[None]:
        if start == len(conditions):
            yield
            return
        for _ in self._assume(conditions[start], self.path.guards):
            yield from self._all(conditions, start + 1)

    def _assume(self, condition: Expr, kept: list[Expr]) -> Iterator[None]:
        if (truth := self.path.known.truth(condition)) is not None:
            yield from [None] * truth
            return
        with self._branch():
            for _ in self._ways(condition, kept):
                self.path.known.learn(condition)
                yield

    def _ways(self, condition: Expr, kept: list[Expr]) -> Iterator[None]:
        path, op, args = self.path, condition.op, condition.args
        if op == "and":
            for _ in self._assume(args[0], kept):
                yield from self._assume(args[1], kept)
        elif not self._has_match(condition):
            kept.append(condition)
            yield
        elif op == "match" or (op == "is constant" and len(args) == 2):
            yield from self._match(condition)
        elif op == "or":
            yield from self._assume(args[0], kept)
            if self.needs_match(args[0], False):
                for _ in self._assume(negation(args[0]), kept):
                    yield from self._assume(args[1], kept)
            else:
                path.known.learn(args[0], False)
                path.alternatives.append(args[0])
                yield from self._assume(args[1], kept)
        elif not self.needs_match(condition, True):
            path.missed.append(condition)
            yield
        elif op == "not" and args[0].op in ("and", "or"):
            dual = "or" if args[0].op == "and" else "and"
            yield from self._assume(Expr(dual, BOOL, tuple(map(negation, args[0].args))), kept)
        elif choice := self._open_choice(condition, _MATCH):
            for _ in self._either(choice):
                yield from self._ways(condition, kept)
        else:
            kept.append(condition)
            yield

    def rule_out_other_forms(self) -> None:
        """A value whose form has been found has no other."""
        path, known = self.path, self.path.known
        for atom in nodes(
            *filter(self._has_match, (*path.missed, *path.guards, *path.decisions, *path.context))
        ):
            if atom.op == "match" and known.truth(atom) is None:
                subject, pattern = map(self._walk, atom.args)
                if {subject.op, pattern.op} <= _FORMS and _head(subject) != _head(pattern):
                    known.learn(atom, False)

    def _has_match(self, e: Expr) -> bool:
        return bool(self._contents.of(e) & _MATCH)

    def needs_match(self, e: Expr, truth: bool) -> bool:
        """Whether it may be the success of a test of form that gives it this truth."""
        if not self._has_match(e):
            return False
        if e.op == "not":
            return self.needs_match(e.args[0], not truth)
        if e.op in ("and", "or"):
            return any(self.needs_match(arg, truth) for arg in e.args)
        return truth or e.op not in ("match", "is constant")

    def _either(self, condition: Expr) -> Iterator[None]:
        yield from self._assume(condition, self.path.decisions)
        yield from self._assume(negation(condition), self.path.decisions)

    def _open_choice(self, e: Expr, wanted: int, seen: set[Expr] | None = None) -> Expr | None:
        """A condition to split on: one with a test of form, or with `_CHOICE` any that chooses a tree."""
        seen = set() if seen is None else seen
        if e in seen or not self._contents.of(e) & _CHOICE or e in self.path.bindings:
            return None
        seen.add(e)
        if is_choice(e):
            condition = e.args[0]
            if (truth := self.path.known.truth(condition)) is not None:
                return self._open_choice(e.args[1 if truth else 2], wanted, seen)
            is_understood = not self._contents.of(condition) & (Holds.UNKNOWN | Holds.CIRCUMSTANCE)
            if self._has_match(condition) or (
                e.op == "either"
                and (wanted == _CHOICE or not is_understood or self._has_match(e) or _may_differ_in_type(e))
            ):
                return condition
        # What a helper asks of an operand's form does not change the left side.
        args = e.args if e.op != "as" else e.args[1:] if e.type is trees.TREE else ()
        return next(filter(None, (self._open_choice(arg, wanted, seen) for arg in args)), None)

    def _match(self, atom: Expr) -> Iterator[None]:
        path = self.path
        if choice := self._open_choice(atom, _CHOICE):
            for _ in self._either(choice):
                yield from self._match(atom)
            return
        subject = atom.args[0]
        if atom.op == "match":
            pattern = atom.args[1]
        else:
            walked = self._walk(subject)
            is_named = walked.op in VARIABLES and not walked.value.is_part
            name = Name(walked.value.text, walked) if is_named else trees.part_of(walked, "value").value
            pattern = trees.variable(atom.args[1].value, name)
        with self._branch():
            path.matched.append(atom)
            self.tried.add(atom.value)
            for _ in self._unify([(subject, pattern)]):
                self.possible.add(atom.value)
                yield

    def _walk(self, e: Expr) -> Expr:
        while True:
            if e in self.path.bindings:
                e = self.path.bindings[e]
            elif is_choice(e) and (truth := self.path.known.truth(e.args[0])) is not None:
                e = e.args[1 if truth else 2]
            elif e.op in ("as", "built"):
                e = e.args[-1]
            else:
                return e

    def _unify(self, pairs: list[tuple[Expr, Expr]]) -> Iterator[None]:
        path = self.path
        while pairs:
            subject, pattern = map(self._walk, pairs.pop())
            if subject is pattern:
                continue
            if (subject.op, pattern.op) == ("sub", "neg"):
                pairs.append((subject, trees.node("sub", literal(0, I32), *pattern.args)))
            elif subject.op == "loosely" and pattern.op != "var":
                with self._branch():
                    yield from self._unify([*pairs, (subject.args[0], pattern)])
                # It may have been folded to any other form.
                path.bindings[subject] = pattern
            elif _is_free(subject) and not (
                pattern.op == "var" and pattern.value.is_part and not _is_part(subject)
            ):
                if not self._bind(subject, pattern):
                    return
            elif _is_free(pattern):
                if not self._bind(pattern, subject):
                    return
            elif _is_number(subject) and _is_number(pattern):
                if not self._same_number(subject, pattern):
                    return
            elif subject.op == "unknown" or pattern.op == "unknown" or "made" in (subject.op, pattern.op):
                raise Unsupported(f"cannot read `{_unknown_text(subject, pattern)}`")
            elif self._sees_through_broadcasts and subject.op == "broadcast" and _is_number(pattern):
                pairs.append((subject.args[0], pattern))
            elif self._sees_through_broadcasts and pattern.op == "broadcast" and _is_number(subject):
                raise Unsupported("cannot follow a match of a broadcast against a constant")
            elif (subject.op, len(subject.args), subject.value) != (
                pattern.op,
                len(pattern.args),
                pattern.value,
            ):
                return
            elif subject.op in ("cast", "reinterpret"):
                pairs.append((subject.args[1], pattern.args[1]))
                path.equal.append(trees.test("same type", subject.args[0], pattern.args[0]))
            else:
                pairs += reversed(list(zip(subject.args, pattern.args, strict=True)))
        yield

    def _same_number(self, subject: Expr, pattern: Expr) -> bool:
        if {subject.op, pattern.op} == {"const", "fconst"} or subject.op == pattern.op == "lit":
            return subject.op == pattern.op and subject.value == pattern.value
        if subject.op in CONSTANTS or pattern.op in CONSTANTS:
            keeps_subject = pattern.op in CONSTANTS and not (subject.op in CONSTANTS and _is_part(subject))
            return self._bind(pattern, subject) if keeps_subject else self._bind(subject, pattern)
        self.path.equal.append(trees.test("equal", subject, pattern))
        return True

    def _bind(self, variable: Expr, value: Expr) -> bool:
        if self._occurs(variable, value):
            return False
        self.path.bindings[variable] = value
        return True

    def _occurs(self, variable: Expr, e: Expr) -> bool:
        e = self._walk(e)
        return e is variable or (
            e.type in (trees.TREE, trees.PATTERN)
            and e.op != "simplified"
            and any(self._occurs(variable, arg) for arg in e.args)
        )

    def _settle(self) -> Iterator[None]:
        """Splits until no choice is left that a term cannot hold, and draws on the earlier exits."""
        path = self.path
        for requirement in self._earlier:
            truths = [path.known.truth(condition) for condition in requirement.conditions]
            if False not in truths and truths.count(None) <= 1:
                if None in truths:
                    kept = path.guards if requirement.is_stated else path.context
                    for _ in self._assume(negation(requirement.conditions[truths.index(None)]), kept):
                        yield from self._settle()
                return
        seen: set[Expr] = set()
        for e in (*self._values, *path.guards, *path.context, *path.decisions):
            if choice := self._open_choice(e, _MATCH, seen):
                with self._branch():
                    is_late = e is self._values[-1] and not self._has_match(choice)
                    path.afterthoughts += [
                        (c, len(path.matched)) for c in (choice, negation(choice))
                    ] * is_late
                    for _ in self._either(choice):
                        yield from self._settle()
                return
        yield


def _head(e: Expr) -> tuple[object, ...]:
    return e.op, *(arg.value for arg in e.args if arg.op == "word")


def _may_differ_in_type(e: Expr) -> bool:
    e = trees.bare(e)
    return e.op in ("cast", "lossless", "intrinsic", "undefined") or (
        e.op in ("either", "loosely") and any(map(_may_differ_in_type, e.args))
    )


def _is_free(e: Expr) -> bool:
    return e.op in ("var", "simplified")


def _is_part(e: Expr) -> bool:
    return e.op == "simplified" or e.value.is_part


def _is_number(e: Expr) -> bool:
    return e.op in _LEAVES or (e.type.bits > 0 and e.op != "unknown")


def _unknown_text(*candidates: Expr) -> str:
    return next(
        (str(e.value.node) for e in candidates if e.op == "unknown"), "a match of a constant that is computed"
    )
