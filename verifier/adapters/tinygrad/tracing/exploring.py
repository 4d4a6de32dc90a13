"""Runs one rule, or the transfer function of one operation, along every path."""

import functools
import gc
from collections.abc import Callable, Iterable
from contextlib import suppress
from inspect import signature
from typing import Any

from ....ir.expr import FALSE
from ....ir.paths import Choices, explore
from ....ir.rule import ReadOptions, Unsupported
from ....ir.types import BOOL
from ..library import UOp
from ..meaning import Case, Traced
from ..operators import ARITIES, COMPARISONS, yields
from ..patterns import parts, repeated, signature_of, transfer_signature
from ..probing import fails
from .claims import Claims
from .matching import Match, foreign_operation
from .nodes import Domain, Graph, Operand, real
from .numbers import is_symbolic
from .path import Path, Stop
from .unknowns import Unknown

_MAX_PATHS, _MAX_STEPS = 40_000, 5_000_000
# A rule that cannot pass is followed only so far, in search of a counterexample.
_MAX_ESCAPES = 60
# What tinygrad itself may raise. Anything else may be the doing of a stand-in.
_OWN_ERRORS = (ArithmeticError, ValueError)
Action = Callable[[], Iterable[Case]]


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
        self._has_node = self._is_hidden = self._looks_inside = False
        self._steps = 0
        # For each signature of an operation, whether every such node is rewritten to something else.
        self.rewrites: dict[str, bool] = {}

    def rule(self, pattern: Any, function: Callable[..., Any]) -> Traced:
        library = self._domain.library
        if foreign := foreign_operation(library, pattern):
            return Traced(unread=f"it matches Ops.{foreign}, which is no operation on scalar values")
        context = {"ctx": Unknown("its `ctx`")} if "ctx" in signature(function).parameters else {}
        below = list(parts(pattern))[1:]
        is_general = bool(below) and all(each.op is None and each.arg is None for each in below)
        is_general &= (
            len({each.name for each in below}) == len(below) and pattern.arg is None and not repeated(pattern)
        )

        def run(graph: Graph) -> Iterable[Case]:
            match = Match(graph, pattern)
            root, named = match.root, match.named
            key = transfer_signature(root) if is_general and root.sources else None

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

            kinds = signature_of(pattern, match.matched)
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

    def says_nothing(self, op: Any, function: Callable[[UOp], Any]) -> bool:
        """Whether the bounds of an operation that has no meaning here are those of its type."""
        answers = []

        def run(graph: Graph) -> Iterable[Case]:
            root = graph.operand("x", graph.pick_type(graph.domain.types))
            root.ops, root.is_narrowed = frozenset([op]), True
            answers.append(False)
            with suppress(Exception):
                ends = function(root)
                answers[-1] = not is_symbolic(*ends) and tuple(ends) == (root.dtype.min, root.dtype.max)
            return []

        self._explored(run)
        return all(answers)

    def _is_asked(self, graph: Graph) -> bool:
        return self._options.admits(BOOL) or any(node.value_type != BOOL for node in graph.operands)

    def _followed(self, graph: Graph, root: Operand, action: Action) -> Iterable[Case]:
        # A comparison whose operands the pattern leaves open may be of any type.
        is_of_any = root.sources is None and any(graph.library.names[op] in COMPARISONS for op in root.ops)
        if not (is_of_any or self._is_asked(graph)):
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
        except BaseException as error:
            why, is_doubt = f"it raises {type(error).__name__}: {error}", not isinstance(error, _OWN_ERRORS)
        if graph.is_endless:
            raise Stop
        if graph.is_abandoned and not graph.escaped:
            return []
        if graph.escaped:
            why, is_doubt = f"it {graph.escaped}", True
        if not why:
            return cases
        case = Claims(graph).failure(root, why, is_doubt)
        if is_doubt and (self._escapes or graph.is_long or fails(case.instance)):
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
                if graph.is_endless:
                    raise Unsupported(self._unread) from None
            except Unsupported as error:
                self._unread = self._unread or f"it involves {error}"
            finally:
                Path.current = None
                self._limits |= graph.limits
                self._earlier |= graph.earlier
                self._is_hidden |= bool(graph.earlier) and self._is_asked(graph)
                self._looks_inside |= graph.looks_inside
                self._steps += graph.steps
                for cache in _caches() if graph.has_hashed else ():
                    cache.cache_clear()

        try:
            for _ in explore(one, _MAX_PATHS):
                if len(self._escapes) > _MAX_ESCAPES:
                    raise Unsupported(self._escapes[0])
                if self._steps > _MAX_STEPS:
                    raise Unsupported(f"it takes over {_MAX_STEPS:,} steps in all")
        except Unsupported as error:
            self._unread = self._unread or str(error)
        if self._is_hidden and not (self._cases or self._unread):
            self._unread = "it rewrites no node that earlier rules leave"
        if not (self._cases or self._unread or self._options.types):
            self._unread = "it rewrites no node that was tried" if self._has_node else "it matches no scalar"
        if self._unread or self._limits:
            self.rewrites.clear()
        cases, limits, earlier = tuple(self._cases.values()), tuple(self._limits), tuple(self._earlier)
        return Traced(cases, self._unread, limits, earlier, self._looks_inside)

    def _keep(self, case: Case) -> None:
        instance = case.instance
        if FALSE not in instance.when:
            key = instance.lhs, instance.rhs, instance.when, instance.fault, instance.doubt
            known = self._cases.setdefault(key, case)
            signatures = tuple(dict.fromkeys([*known.signatures, *case.signatures]))
            self._cases[key] = known._replace(signatures=signatures)
