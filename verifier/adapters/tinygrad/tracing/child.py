"""The process that imports a checkout, and traces its rules."""

import gc
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from inspect import signature
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from ....ir.rule import ReadOptions
from ....ir.types import BOOL
from ....support.processes import ExecutionError
from ..library import Library
from ..meaning import Found, Place, Request, Traced
from ..operators import ARITIES
from ..patterns import described, known_as
from ..sources import is_target
from . import hooks, importing
from .exploring import Exploration
from .nodes import Domain, operations

_MAX_MEMORY = 4 << 30
_BETWEEN_COLLECTIONS = 200_000


class _Written(NamedTuple):
    place: Place
    pattern: Any
    function: Callable[..., Any]


class _Collector:
    """Sees each rule as its module builds it."""

    def __init__(self) -> None:
        self.rules: dict[tuple[Any, ...], _Written] = {}
        # By the ids of its pattern and its function, which the entry keeps alive.
        self._seen: dict[tuple[int, int], tuple[Any, _Written]] = {}
        # Where a matcher has been made.
        self.made: set[Place] = set()

    def pair(self, pair: tuple[Any, ...], place: Place) -> tuple[Any, ...]:
        is_rule = (
            len(pair) == 2 and type(pair[0]).__name__.startswith("UPat") and hasattr(pair[1], "__code__")
        )
        if is_rule and not self.rule_of(pair):
            pattern, function = pair
            key = place, described(pattern), function.__code__, repr(function.__defaults__)
            self._seen[id(pattern), id(function)] = pair, self.rules.setdefault(key, _Written(place, *pair))
        return pair

    def matcher(self, matcher: Any, place: Place) -> Any:
        """It may hold pairs that were not written as tuples."""
        self.made.add(place)
        for pair in matcher.patterns:
            self.pair(tuple(pair), place)
        return matcher

    def keep(self, request: Request, matchers: Iterable[Any]) -> None:
        """Only the rules of the modules that are read, and those of others that these matchers hold."""
        held = {id(self.rule_of(pair)) for matcher in matchers for pair in matcher.patterns}
        self.rules = {
            key: rule
            for key, rule in self.rules.items()
            if rule.place[0] in request.builders or (rule.place[0] in request.asked and id(rule) in held)
        }

    def rule_of(self, pair: Sequence[Any]) -> _Written | None:
        return self._seen.get((id(pair[0]), id(pair[1])), (None, None))[1]


def trace(request: Request, options: ReadOptions) -> Found:
    """Raises ExecutionError if the checkout does not import."""
    with tempfile.TemporaryDirectory() as scratch:
        _confine(scratch)
        # It would spend a third of the time on what stays alive anyway.
        gc.set_threshold(_BETWEEN_COLLECTIONS)
        collector = _Collector()
        hooks.provide(pair=collector.pair, matcher=collector.matcher)
        importing.install(request.package, list(request.builders))
        try:
            library = Library(request.ops_module)
            modules = {name: import_module(name) for name in request.builders}
            built = [
                matcher
                for name, builders in request.builders.items()
                for builder in builders
                for matcher in _build(library, getattr(modules[name], builder))
            ]
            node_class, transfer = hooks.adapt(library)
        except BaseException as error:
            raise ExecutionError(_described(error, request.package)) from None
        types = tuple(type for type in library.dtypes if type == BOOL or options.admits(type))
        domain = Domain(library, node_class, types, operations(library), not options.strict_context)
        matchers = _matchers(library, modules.values())
        classes = (each for module in modules.values() for each in _classes(module))
        collector.keep(request, [*matchers, *built, *_matchers(library, classes)])
        rules = _rules(collector, matchers, domain, options)
        transfers = _transfers(request.operations, transfer, domain._replace(bounds_overflow=False), options)
        return Found(rules, list(transfers), frozenset(collector.made))


def _confine(scratch: str) -> None:
    """tinygrad takes its settings from the environment, and verdicts must not depend on those."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    os.environ.clear()
    os.environ.update(kept, HOME=scratch, USERPROFILE=scratch, XDG_CACHE_HOME=scratch)
    sys.dont_write_bytecode = True
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))


def _described(error: BaseException, package: Path) -> str:
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).is_relative_to(package)
    ]
    where = f" ({Path(frames[-1].filename).relative_to(package)}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"


def _build(library: Library, builder: Callable[..., Any]) -> Iterator[Any]:
    """Calls a function that makes a matcher, for all targets. A rule that it never makes is unsupported."""
    every = tuple(library.names)
    targets = [every, (), *(tuple(op for op in every if op is not lacking) for lacking in every)]
    kinds = [str(parameter.annotation) for parameter in signature(builder).parameters.values()]
    names = list(signature(builder).parameters)
    choices: list[Sequence[Any]] = [
        targets if is_target(name, kind) else (False, True) for kind, name in zip(kinds, names, strict=True)
    ]
    for arguments in product(*choices):
        with suppress(Exception):
            if isinstance(made := builder(*arguments), library.module.PatternMatcher):
                yield made


def _classes(module: Any) -> list[type]:
    return [
        each
        for each in vars(module).values()
        if isinstance(each, type) and each.__module__ == module.__name__
    ]


def _matchers(library: Library, holders: Iterable[Any]) -> list[Any]:
    values = (value for holder in holders for value in vars(holder).values())
    return [value for value in values if isinstance(value, library.module.PatternMatcher)]


def _rules(
    collector: _Collector, matchers: list[Any], domain: Domain, options: ReadOptions
) -> list[tuple[Place, str, Traced]]:
    orders = [[id(collector.rule_of(pair)) for pair in matcher.patterns] for matcher in matchers]
    # For each rule that has been traced, the operations that it always rewrites.
    total: dict[int, list[str]] = {}
    found = []
    for rule in sorted(collector.rules.values(), key=lambda rule: (rule.place, described(rule.pattern))):
        before = [set(order[: order.index(id(rule))]) for order in orders if id(rule) in order]
        earlier = set.intersection(*before) if before and not options.strict_context else set()
        rewritten = frozenset(key for each in total if each in earlier for key in total[each])
        exploration = Exploration(domain._replace(rewritten=rewritten), options)
        traced = exploration.rule(rule.pattern, rule.function)._replace(known_as=known_as(*rule[1:]))
        found.append((rule.place, described(rule.pattern), traced))
        total[id(rule)] = [key for key, is_all in exploration.rewrites.items() if is_all]
    return found


def _transfers(
    named: Sequence[str], function: Callable[..., Any], domain: Domain, options: ReadOptions
) -> Iterator[tuple[str, Traced]]:
    """One for each operation that the function names or has a case for, and one for the rest."""
    foreign = [
        name
        for name, op in (domain.library.ops.items() if named else ())
        if name not in (*named, *ARITIES) and not Exploration(domain, options).says_nothing(op, function)
    ]
    for name in [*named, *foreign]:
        if name in domain.library.ops and (name in ARITIES or name == "CONST"):
            own = domain._replace(constants_fit=False) if name == "CONST" else domain
            yield name, Exploration(own, options).transfer([name], function)
        else:
            yield name, Traced(unread=f"Ops.{name} is no operation on scalar values")
    if named:
        others = [name for name in ARITIES if name in domain.library.ops and name not in named]
        yield "", Exploration(domain, options).transfer(others, function)
