"""Runs one rule, or the transfer function of one operation, along every path."""

import functools
import gc
from collections.abc import Callable, Iterable
from inspect import signature
from typing import Any, NoReturn

from ....ir.expr import FALSE
from ....ir.paths import Choices, explore
from ....ir.rule import ReadOptions, Unsupported
from ....ir.types import BOOL, Type
from ..library import UOp
from ..meaning import Case, Traced
from ..operators import ARITIES, COMPARISONS, yields
from ..patterns import parts, signature_of, transfer_signature
from ..probing import fails
from .claims import Claims
from .matching import Match, foreign_operation
from .nodes import Domain, Graph, Operand, real
from .path import Path, Stop, running

_MAX_PATHS = 40_000
# A rule that cannot pass is followed only so far, in search of a counterexample.
_MAX_ESCAPES = 60
# What tinygrad itself may raise. Anything else may be the doing of a stand-in.
_OWN_ERRORS = (ArithmeticError, ValueError)
Action = Callable[[], Iterable[Case]]


class _Context:
    """Stands for the `ctx` of a rule, of which nothing is known."""

    def __getattribute__(self, name: str) -> NoReturn:
        running().escape("reads its `ctx`")

    def __bool__(self) -> NoReturn:
        running().escape("reads its `ctx`")

    __eq__ = __contains__ = __getitem__ = lambda self, other: bool(self)


@functools.cache
def _caches() -> list[Any]:
    found = (each for each in gc.get_objects() if type(each) is type(_caches))
    return [each for each in found if str(getattr(each, "__module__", "")).startswith("tinygrad")]


class Exploration:
    def __init__(self, domain: Domain, options: ReadOptions) -> None:
        self._domain, self._options = domain, options
        self._cases: dict[tuple[Any, ...], Case] = {}
        self._limits: dict[str, None] = {}
        self._earlier: dict[str, None] = {}
        self._escapes: list[str] = []
        self._unread = ""
        self._has_node = False
        # Whether every node of an operation and a type is rewritten to something else.
        self.rewrites: dict[tuple[str, Type], bool] = {}

    def rule(self, pattern: Any, function: Callable[..., Any]) -> Traced:
        library = self._domain.library
        if foreign := foreign_operation(library, pattern):
            return Traced(unread=f"it matches Ops.{foreign}, which is no operation on scalar values")
        context = {"ctx": _Context()} if "ctx" in signature(function).parameters else {}
        below = list(parts(pattern))[1:]
        is_general = bool(below) and all(each.op is None and each.arg is None for each in below)
        is_general &= len({each.name for each in below}) == len(below) and pattern.arg is None

        def run(graph: Graph) -> Iterable[Case]:
            match = Match(graph, pattern)
            root, named = match.root, match.named
            key = (library.names[root.op], root.value_type) if is_general and root.sources else None

            def rewrite() -> Iterable[Case]:
                was_rewritten = self.rewrites.get(key, True) if key else False
                if key:
                    self.rewrites[key] = False
                result = function(**named, **context)
                if result is not None and not isinstance(result, library.UOp):
                    graph.escape(f"gives a {type(result).__name__}, and no node")
                if result is None or real(result) is root:
                    return []
                if key and all(source.dtype is root.dtype for source in root.src):
                    is_other = not isinstance(result, Operand) and result.op is not root.op
                    self.rewrites[key] = was_rewritten and is_other
                return list(Claims(graph).rewrite(root, result))

            kinds = signature_of(root, named)
            return [case._replace(signatures=(kinds,)) for case in self._followed(graph, root, rewrite)]

        return self._explored(run)

    def transfer(self, names: Iterable[str], function: Callable[[UOp], Any]) -> Traced:
        library, ordered = self._domain.library, sorted(names)

        def run(graph: Graph) -> Iterable[Case]:
            name = graph.choices.pick(ordered)
            root = graph.operand("x", graph.pick_type(t for t in graph.domain.types if yields(name, t)))
            root.narrow([library.ops[name]])
            root.open([None] * ARITIES.get(name, 0))
            graph.chosen += [("op", name)] * (len(ordered) > 1)
            kinds = transfer_signature(root)
            cases = self._followed(graph, root, lambda: [Claims(graph).transfer(root, *function(root))])
            return [case._replace(signatures=(kinds,)) for case in cases]

        return self._explored(run)

    def _followed(self, graph: Graph, root: Operand, action: Action) -> Iterable[Case]:
        types = {node.value_type for node in graph.operands}
        # A comparison whose operands the pattern leaves open may be of any type.
        is_of_any = root.sources is None and any(graph.library.names[op] in COMPARISONS for op in root.ops)
        if not (types - {BOOL} or is_of_any or self._options.admits(BOOL)):
            return []
        self._has_node = True
        cases: Iterable[Case] = []
        why, is_doubt = "", True
        try:
            cases = action()
        except Stop:
            pass
        except Unsupported as error:
            why = f"it involves {error}"
        except Exception as error:
            why, is_doubt = f"it raises {type(error).__name__}: {error}", not isinstance(error, _OWN_ERRORS)
        if graph.is_abandoned and not graph.escaped:
            return []
        if graph.escaped:
            why, is_doubt = f"it {graph.escaped}", True
        if not why:
            return cases
        case = Claims(graph).failure(root, why, is_doubt)
        if is_doubt and (self._escapes or fails(case.instance)):
            self._escapes.append(why)
        return [case]

    def _explored(self, run: Callable[[Graph], Iterable[Case]]) -> Traced:
        def one(choices: Choices) -> None:
            Path.current = graph = Graph(choices, self._domain)
            try:
                for case in run(graph):
                    self._keep(case)
            except Stop:
                self._unread = self._unread or (graph.escaped and f"it {graph.escaped}")
            except Unsupported as error:
                self._unread = self._unread or f"it involves {error}"
            finally:
                Path.current = None
                self._limits |= graph.limits
                self._earlier |= graph.earlier
                for cache in _caches() if graph.has_hashed else ():
                    cache.cache_clear()

        try:
            for _ in explore(one, _MAX_PATHS):
                if len(self._escapes) > _MAX_ESCAPES:
                    raise Unsupported(self._escapes[0])
        except Unsupported as error:
            self._unread = self._unread or str(error)
        if not (self._cases or self._unread or self._options.types):
            self._unread = "it rewrites no node that was tried" if self._has_node else "it matches no scalar"
        if self._unread or self._limits:
            self.rewrites.clear()
        return Traced(tuple(self._cases.values()), self._unread, tuple(self._limits), tuple(self._earlier))

    def _keep(self, case: Case) -> None:
        instance = case.instance
        if FALSE not in instance.when:
            key = instance.lhs, instance.rhs, instance.when, instance.fault, instance.doubt
            known = self._cases.setdefault(key, case)
            signatures = tuple(dict.fromkeys([*known.signatures, *case.signatures]))
            self._cases[key] = known._replace(signatures=signatures)
