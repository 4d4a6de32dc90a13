"""What the names of one source mean, with the headers that it includes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from .preprocessor import File
from .syntax import Alias, Class, Declarations, Declared, Enumerator, Function, Node, Scope, TypeName

STAND_INS = "<built in>"
_MAX_BASES = 32
# Helpers are read as they are compiled on Linux, where the types have the sizes that we give them.
_OTHER_PLATFORM = re.compile(r"\b_(?:MSC_VER|MSVC_LANG|WIN32|WIN64|M_\w+)")


class Program:
    def __init__(
        self,
        file: File,
        declared: Sequence[Declarations],
        stand_ins: Declarations,
        elsewhere: Callable[[tuple[str, ...]], Iterator[Program]],
    ) -> None:
        self.file, self.own = file, declared[0]
        self._declared, self._stand_ins, self._elsewhere = declared, stand_ins, elsewhere
        self._namespaces = set[str]().union(stand_ins.namespaces, *(d.namespaces for d in declared))
        self._named: dict[str, list[Declared]] = {}
        self._found: dict[tuple[tuple[str, ...], Scope], list[Declared]] = {}
        self._lineages: dict[Scope, list[Scope]] = {}
        self._definitions: dict[Function, tuple[Function, Program] | None] = {}
        # The code that a result may depend on, and the other programs in which some was found.
        self.used: set[Node] = set()
        self._linked: set[Program] = set()

    def named(self, name: str) -> list[Declared]:
        if name not in self._named:
            self._named[name] = [each for d in self._declared for each in d.named.get(name, ())]
        return self._named[name]

    def stand_ins(self, name: str) -> list[Declared]:
        return self._stand_ins.named.get(name, [])

    def is_stand_in_macro(self, name: str) -> bool:
        macro = self.file.macros.get(name)
        return macro is not None and bool(macro.body) and macro.body[0].source.path == STAND_INS

    @cached_property
    def conversions(self) -> list[str]:
        """The names of all conversion operators."""
        return sorted({name for d in self._declared for name in d.named if name.startswith("operator ")})

    def is_imported_from_std(self, name: str) -> bool:
        return any(name in d.imported and "std" in d.imported[name].parts for d in self._declared)

    def is_namespace(self, scope: Scope) -> bool:
        return not scope or scope[-1] in self._namespaces

    def lookup(self, parts: tuple[str, ...], scope: Scope) -> list[Declared]:
        """What a name may mean there, nearest first. Any namespace may have been opened by `using`."""
        if (parts, scope) not in self._found:
            self._found[parts, scope] = []
            # A constructor does not hide its class.
            named = [each for each in self.named(parts[-1]) if not isinstance(each, Function) or each.result]
            found = self._lookup(named, parts[:-1], scope)
            self._found[parts, scope] = found or self._lookup(self.stand_ins(parts[-1]), parts[:-1], scope)
        return self._found[parts, scope]

    def _lookup(self, named: list[Declared], qualifier: tuple[str, ...], scope: Scope) -> list[Declared]:
        if not named:
            return []
        if qualifier == ("",):
            return [each for each in named if not each.scope]
        if qualifier:
            wanted = tuple(filter(None, qualifier))
            found = [each for each in named if any(p[-len(wanted) :] == wanted for p in _paths(each))]
            owner = None if found else self.class_named(TypeName(qualifier), scope)
            found = self.members(owner.path, named) if owner else found
        else:
            for size in range(len(scope), 0, -1):
                if not self.is_namespace(scope[:size]) and (found := self.members(scope[:size], named)):
                    return found
            found = [each for each in named if self.is_namespace(each.scope) and not is_scoped(each)]
        return sorted(found, key=lambda each: -self.nearness(each.scope, scope))

    @staticmethod
    def nearness(declared: Scope, scope: Scope) -> int:
        return len(declared) if scope[: len(declared)] == declared else -1

    def members(self, owner: Scope, named: Sequence[Declared]) -> list[Declared]:
        """Those of the class, or else of the nearest base that has any. `using` adds those of the next."""
        found: list[Declared] = []
        for scope in self.lineage(owner):
            own = [each for each in named if _same_class(each.scope, scope) and not is_scoped(each)]
            hidden = {each.signature[1:] for each in found if isinstance(each, Function)}
            found += [each for each in own if not (hidden and _is_among(each, hidden))]
            if own and not self._inherits(scope, own[0]):
                break
        return found

    def _inherits(self, owner: Scope, member: Declared) -> bool:
        classes = [each for each in self.named(owner[-1]) if isinstance(each, Class)]
        return isinstance(member, Function) and any(
            member.name in each.inherited and _same_class(each.path, owner) for each in classes
        )

    def lineage(self, owner: Scope) -> list[Scope]:
        """A class, then its bases."""
        if owner not in self._lineages:
            found = self._lineages[owner] = [owner]
            for each in self.named(owner[-1]) if owner else ():
                if isinstance(each, Class) and _same_class(each.path, owner):
                    for base in filter(None, (self.class_named(b, each.scope) for b in each.bases)):
                        found += [scope for scope in self.lineage(base.path) if scope not in found]
            del found[_MAX_BASES:]
        return self._lineages[owner]

    def class_named(self, name: TypeName, scope: Scope, aliases: int = 8) -> Class | None:
        for each in self.lookup(name.parts, scope):
            if isinstance(each, Class):
                return each
            if isinstance(each, Alias) and aliases:
                return self.class_named(each.type, each.scope, aliases - 1)
        return None

    def definition(self, function: Function) -> tuple[Function, Program] | None:
        """The one that a declaration stands for, which may be in another source."""
        if function.is_defined:
            return function, self
        if function not in self._definitions:
            found = self._defined(function)
            if not found and "0" not in function.marks:
                owner = () if self.is_namespace(function.scope) else function.scope[-1:]
                found = [
                    each
                    for program in self._elsewhere((*owner, function.name))
                    for each in program._defined(function)
                ]
            own = [pair for pair in found if pair[0].scope == function.scope] or found
            self._definitions[function] = own[0] if len({f for f, _ in own}) == 1 else None
            self._linked.update(program for _, program in found)
        return self._definitions[function]

    def _defined(self, function: Function) -> list[tuple[Function, Program]]:
        return [
            (each, self)
            for each in self.named(function.name)
            if isinstance(each, Function) and each.is_defined and each.signature == function.signature
            if not function.scope or _same_class(each.scope, function.scope)
        ]

    def open_conditions(self) -> set[str]:
        """Those in this source, and those on which some used code depends."""
        found = {dependence.condition for dependence in self.file.dependences}
        for program in (self, *self._linked):
            spans = [(node.first.source.path, node.first.offset, node.last.end) for node in program.used]
            for file in (program.file, *program.file.headers.values()):
                for condition, source, start, end, _ in file.dependences:
                    if not _OTHER_PLATFORM.search(condition) and any(
                        path == source.path and start < last and first < end for path, first, last in spans
                    ):
                        found.add(condition)
        return found


def _paths(declared: Declared) -> list[Scope]:
    """An enumerator may be named through its enumeration."""
    through = [(*declared.scope, declared.enum.name)] if isinstance(declared, Enumerator) else []
    return through if is_scoped(declared) else [declared.scope, *through]


def is_scoped(declared: Declared) -> bool:
    return isinstance(declared, Enumerator) and declared.enum.is_scoped


def _same_class(a: Scope, b: Scope) -> bool:
    """A definition may leave out the namespaces that `using` has opened."""
    size = min(len(a), len(b))
    return size > 0 and a[-size:] == b[-size:]


def _is_among(declared: Declared, signatures: set[tuple[object, ...]]) -> bool:
    return isinstance(declared, Function) and declared.signature[1:] in signatures
