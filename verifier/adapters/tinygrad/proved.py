"""For users of tinygrad: a `PatternMatcher` that holds only what is proved."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from ...ir.rule import Kind, ReadOptions, Rule
from ...ir.source import InputError, read_source
from ...ir.types import BOOL, scalar_type
from ...prover.outcome import Verdict
from ...support.limits import lifted_limits
from ...support.store import Store, digest
from ...verification.reading import options_key
from ...verification.results import ProofOptions, results_of
from .checkout import Checkout, checkouts
from .library import Library, UOp
from .meaning import BOUNDS_HOLD, Case, Paths
from .operators import ARITIES, CASTS
from .patterns import (
    Matched,
    alignments,
    known_as,
    operands,
    parts,
    repeated,
    signature_of,
    transfer_signature,
)
from .reader import read

_ROOT = "matched_node"
_TRANSFERS = ""
# Many rules are asked at each type, so a hard one must not take long.
_SECONDS = 10.0


class _Proved(NamedTuple):
    signatures: Sequence[str]
    needs_bounds: bool
    looks_inside: bool
    earlier: Sequence[str]


@lifted_limits()
def proved_matcher(
    matcher: Any, *, types: Iterable[str] | None = None, timeout: float = _SECONDS, jobs: int | None = None
) -> Any:
    """The rules of `matcher` that are proved, in their order, each firing only at the types at which it is.

    `types` are names such as `i32` and `int`. A rule that no file of the imported tinygrad holds is left out.
    """
    library = Library()
    chosen = {name: scalar_type(name) for name in types or ()}
    if unknown := [name for name, type in chosen.items() if type is None]:
        raise InputError(f"{unknown[0]!r} is not a type")
    options = ReadOptions(frozenset(filter(None, chosen.values())) or None, run_python=True)
    package = Path(next(iter(sys.modules["tinygrad"].__path__))).resolve()
    (checkout,) = checkouts(sorted(package.rglob("*.py")), is_one_file=False)
    written = {Path(pattern.location[0]).resolve() for pattern, _ in matcher.patterns}
    written |= {Path(function.__code__.co_filename).resolve() for _, function in matcher.patterns}
    files = tuple(file for file in checkout.asked if file in written and file != checkout.ops)
    table = _table(checkout._replace(asked=(checkout.ops, *files), rule_files=files), options, timeout, jobs)
    transfers = frozenset(table[_TRANSFERS].signatures if _TRANSFERS in table else ())
    kept = []
    for pattern, function in matcher.patterns:
        if (proved := table.get(known_as(pattern, function))) and proved.signatures:
            guard = _Guard(library, pattern, function, proved, transfers, options)
            # tinygrad takes no closure.
            guarded = FunctionType(_guarded.__code__, globals(), function.__name__, (guard,))
            kept.append((pattern if pattern.name else pattern.named(_ROOT), guarded))
    return library.module.PatternMatcher(kept)


def _guarded(ctx: Any, _guard: Any = None, **named: UOp) -> UOp:
    return _guard.apply(ctx, named)


def _table(checkout: Checkout, options: ReadOptions, timeout: float, jobs: int | None) -> dict[str, _Proved]:
    store = Store(True)
    sources = [text for path in checkout.inputs() for text in read_source(path, errors="replace")]
    key = digest("proved", options_key(options), str(timeout), repr(checkout.rule_files), *sources)
    if not (stored := store.get([key]).get(key)):
        stored = _proofs(read(checkout, options).rules, ProofOptions(timeout, jobs), store)
        store.put({key: stored})
    return {name: _Proved(*fields) for name, fields in stored.items()}


def _proofs(rules: Sequence[Rule], proving: ProofOptions, store: Store) -> dict[str, _Proved]:
    """A rule that is not proved as a whole is asked again at each choice of types."""

    def judged(asked: list[tuple[Rule, Paths]]) -> Iterator[tuple[Rule, Paths, bool]]:
        results, _ = results_of([(rule.id, paths) for rule, paths in asked], proving, store)
        return ((*each, r.verdict == Verdict.PROVED) for each, r in zip(asked, results, strict=True))

    whole = list(judged([(rule, rule.meaning) for rule in rules if isinstance(rule.meaning, Paths)]))
    by_type = [(rule, part) for rule, paths, holds in whole if not holds for part in _by_type(paths)]
    verdicts: dict[str, dict[str, bool]] = defaultdict(dict)
    bounded: set[str] = set()
    for rule, paths, holds in [*(each for each in whole if each[2]), *judged(by_type)]:
        name = _TRANSFERS if rule.kind == Kind.ANALYSIS else paths.traced.known_as
        for case in paths.traced.cases:
            verdicts[name] |= {each: holds and verdicts[name].get(each, True) for each in case.signatures}
            bounded |= {name} if BOUNDS_HOLD in case.instance.assumes else set()
    transfers = verdicts.get(_TRANSFERS, {})
    for paths in (paths for rule, paths, _ in whole if rule.kind != Kind.ANALYSIS):
        for case in paths.traced.cases:
            if not all(map(transfers.get, case.built)):
                verdicts[paths.traced.known_as] |= dict.fromkeys(case.signatures, False)
    # Two rules may be known alike, and then both must hold.
    unread = {paths.traced.known_as for _, paths, _ in whole if paths.traced.unread or paths.traced.limits}
    inside = {paths.traced.known_as for _, paths, _ in whole if paths.traced.looks_inside}
    earlier: dict[str, list[str]] = defaultdict(list)
    for _, paths, _ in whole:
        earlier[paths.traced.known_as] += paths.traced.earlier
    return {
        name: _Proved(
            [each for each, holds in own.items() if holds], name in bounded, name in inside, earlier[name]
        )
        for name, own in verdicts.items()
        if name == _TRANSFERS or name not in unread
    }


def _by_type(paths: Paths) -> Iterator[Paths]:
    groups: dict[tuple[Any, ...], list[Case]] = defaultdict(list)
    for case in paths.traced.cases if not (paths.traced.unread or paths.traced.limits) else ():
        groups[case.instance.bindings].append(case)
    for cases in groups.values():
        yield replace(paths, traced=paths.traced._replace(cases=tuple(cases)), strict_float=True)


class _Guard:
    """Checks of each match what the rule's proof assumes."""

    def __init__(
        self,
        library: Library,
        pattern: Any,
        function: Callable[..., Any],
        proved: _Proved,
        transfers: frozenset[str],
        options: ReadOptions,
    ) -> None:
        self._library, self._pattern, self._function = library, pattern, function
        self._signatures, self._needs_bounds = frozenset(proved.signatures), proved.needs_bounds
        self._looks_inside, self._earlier = proved.looks_inside, frozenset(proved.earlier)
        self._transfers, self._options = transfers, options
        self._takes_context = "ctx" in signature(function).parameters
        self._literals = [each.arg for each in parts(pattern) if each.arg is not None]
        self._depth = _depth(pattern)

    def apply(self, ctx: Any, named: dict[str, UOp]) -> UOp:
        root = named[self._pattern.name] if self._pattern.name else named.pop(_ROOT)
        matches = list(alignments(self._pattern, root, named))
        if not (matches and all(map(self._is_proved, matches)) and self._is_modelled(root, self._depth)):
            return None
        if self._looks_inside and not all(map(self._was_tried, self._values_in(root))):
            return None
        if self._needs_bounds and not all(map(self._has_proved_bounds, self._values_in(root))):
            return None
        return self._function(**named, **{"ctx": ctx} if self._takes_context else {})

    def _is_proved(self, matched: Matched) -> bool:
        if signature_of(self._pattern, matched) not in self._signatures:
            return False
        for pattern, node in matched:
            if getattr(node, "_shape", None):
                return False
            if pattern.src is not None and transfer_signature(node) in self._earlier:
                return False
            # Only the pattern may say that something is `Invalid`.
            below = (each for part in _left_open(pattern, node) for each in self._values_in(part))
            if pattern.arg is not self._library.invalid and any(map(self._is_invalid, below)):
                return False
        return True

    def _was_tried(self, node: UOp) -> bool:
        """Whether a function that opens nodes was run on one of these types."""
        library = self._library
        if not self._is_operation(node):
            return True
        if transfer_signature(node) in self._earlier or not self._is_modelled(node, 1):
            return False
        typed = [
            each
            for each in (node, *node.src)
            if not (self._is_constant(each) and library.is_weak(each.dtype))
        ]
        types = {library.types[each.dtype] for each in typed} - {BOOL}
        is_cast = library.names[node.op] in CASTS
        return all(map(self._options.admits, types)) and (is_cast or len(types) < 2)

    def _is_operation(self, node: UOp) -> bool:
        return self._library.names[node.op] in ARITIES

    def _is_constant(self, node: UOp) -> bool:
        return self._library.names[node.op] == "CONST"

    def _is_invalid(self, node: UOp) -> bool:
        return self._is_constant(node) and node.arg is self._library.invalid

    def _values_in(self, root: UOp) -> Iterable[UOp]:
        """Down to the constants, loads and variables."""
        return list(root.toposort(lambda node: self._is_operation(node) or self._is_constant(node)))

    def _is_modelled(self, node: UOp, depth: int) -> bool:
        if node.dtype not in self._library.types:
            return False
        if not (depth and self._is_operation(node)):
            return True
        return self._constants_fit(node, self._literals) and all(
            self._is_modelled(s, depth - 1) for s in node.src
        )

    def _constants_fit(self, node: UOp, literals: Sequence[Any] = ()) -> bool:
        """`literals` are those that the proof took as they are."""
        library = self._library
        beside = [s.dtype for s in (*node.src, *[node] * (library.names[node.op] not in ("CAST", "BITCAST")))]
        strong = [d for d in beside if not library.is_weak(d) and library.types.get(d, BOOL) != BOOL]
        numbers = [s.arg for s in node.src if self._is_constant(s) and not self._is_invalid(s)]
        return all(
            x in literals or library.dtype_module.truncate[dtype](x) == x for x in numbers for dtype in strong
        )

    def _has_proved_bounds(self, node: UOp) -> bool:
        if self._is_constant(node):
            return True
        lies_in_type = not self._library.types.get(node.dtype, BOOL).wraps or not node.overflows(node.dtype)
        return transfer_signature(node) in self._transfers and self._constants_fit(node) and lies_in_type


def _left_open(pattern: Any, node: UOp) -> Sequence[UOp]:
    """The node, or those of its operands, of whose insides the pattern says nothing."""
    if pattern.src is None:
        return [node]
    return () if repeated(pattern) else node.src[len(operands(pattern)) :]


def _depth(pattern: Any) -> int:
    return 1 + max(map(_depth, operands(pattern)), default=0)
