"""An imported rule before it has types. Its instances are made where they are proved."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ...ir.expr import FALSE, TRUE
from ...ir.rule import Instance, Meaning, ReadOptions, TableEntry, Unsupported
from ...ir.types import Type
from ...support.store import digest
from .case import RuleCase
from .dialect import Dialect
from .elements import Typings
from .entry import PatternEntry
from .fingerprints import as_first_released, case_text
from .instances import InstanceMaker


@dataclass(frozen=True)
class Recipe(Meaning):
    dialect: Dialect
    cases: tuple[RuleCase, ...]
    options: ReadOptions

    def key(self) -> str:
        return self._key

    @cached_property
    def _key(self) -> str:
        options = self.options
        types = None if options.types is None else sorted(options.types)
        strict = options.strict_overflow, options.strict_float, options.strict_context
        return digest(json.dumps((self.dialect.name, types, strict, self.cases), default=str))

    def identity(self, text: str) -> Iterable[str]:
        return map(case_text, self._rewrites())

    def former_identity(self, text: str) -> Iterable[str]:
        if any(case.code for case in self._rewrites()):
            return super().identity(text)
        return (case_text(as_first_released(case)) for case in self._rewrites())

    def _rewrites(self) -> list[RuleCase]:
        return [case for case in self.cases if not (case.fault or case.is_borrowed)] or list(self.cases)

    def in_table(self) -> TableEntry:
        return PatternEntry(self)

    def instances(self) -> tuple[Instance, ...]:
        dialect = self.dialect
        asked = tuple(filter(self.options.admits, dialect.types))
        found = self._at(asked if self.options.types else dialect.usual_types or asked)
        if not found and not self.options.types and dialect.usual_types:
            found = self._at(dialect.types)
        if found or (self.options.types and self._at(dialect.types)):
            return found
        # No type lets it fire.
        return (Instance(TRUE, TRUE, when=(FALSE,)),)

    def _at(self, types: tuple[Type, ...]) -> tuple[Instance, ...]:
        dialect = self.dialect
        # Types that an earlier return keeps away do not count, unless there are no others.
        by_reach: dict[bool, dict[Instance, None]] = {True: {}, False: {}}
        unread = []
        for case in self.cases:
            # A helper is used at types of its own.
            choices = dialect.types if case.is_borrowed else types
            typings = Typings(choices, dialect.types if dialect.intrinsics else choices, dialect)
            try:
                for reached, instance in InstanceMaker(case, dialect, self.options).every_instance(typings):
                    by_reach[reached][instance] = None
            except Unsupported as error:
                unread.append(case.doubt or str(error))
        own = [[each for each in by_reach[reached] if not each.is_corner] for reached in (True, False)]
        found = tuple(by_reach[True] if own[0] else by_reach[False] if own[1] else ())
        if unread and not found:
            raise Unsupported(unread[0])
        # What can be read may still refute the rule, but cannot prove it.
        return (*found, *(Instance(TRUE, FALSE, doubt=why) for why in unread[:1]))
