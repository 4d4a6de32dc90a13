"""Keeps loaded rules as JSON text, so that a run unpacks only those that its expression can reach."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..ir.expr import Expr, NanBits, nodes
from ..ir.types import Lanes, Type
from .index import Entry, by_root
from .matching import Rewrite
from .terms import is_nan_choice


def pack(rewrites: Iterable[Rewrite]) -> dict[str, str]:
    return {key: json.dumps(_pack_group(entries)) for key, entries in by_root(rewrites).items()}


class PackedShelf(Mapping[str, list[Entry]]):
    def __init__(self, groups: dict[str, str]) -> None:
        self._groups = groups
        self._unpacked: dict[str, list[Entry]] = {}

    def __getitem__(self, root: str) -> list[Entry]:
        if root not in self._unpacked:
            self._unpacked[root] = _unpack_group(*json.loads(self._groups[root]))
        return self._unpacked[root]

    def __iter__(self) -> Iterator[str]:
        return iter(self._groups)

    def __len__(self) -> int:
        return len(self._groups)


def _pack_group(entries: list[Entry]) -> list[Any]:
    table = nodes(*(e for _, r in entries for e in (r.lhs, r.rhs, *r.when)))
    number = {e: position for position, e in enumerate(table)}
    rows = [[e.op, e.type, [number[arg] for arg in e.args], e.value, is_nan_choice(e)] for e in table]
    rules = [
        [
            position,
            r.rule,
            [number[e] for e in (r.lhs, r.rhs, *r.when)],
            sorted(r.constants),
            r.lane_symbols,
            r.shapes,
        ]
        for position, r in entries
    ]
    return [rows, rules]


def _lanes(packed: Any) -> Lanes | None:
    return Lanes(packed[0], tuple(packed[1])) if packed else None


def _unpack_group(rows: list[Any], rules: list[Any]) -> list[Entry]:
    table: list[Expr] = []
    for op, (kind, bits, lanes), args, value, is_nan_bits in rows:
        operands = tuple(table[arg] for arg in args)
        value = _lanes(value) if op == "transpose" else NanBits(value) if is_nan_bits else value
        table.append(Expr(op, Type(kind, bits, _lanes(lanes)), operands, value))
    entries = []
    for position, name, roots, constants, symbols, shapes in rules:
        lhs, rhs, *when = (table[root] for root in roots)
        covered = None if shapes is None else tuple(shapes)
        entries.append(
            (position, Rewrite(name, lhs, rhs, tuple(when), frozenset(constants), tuple(symbols), covered))
        )
    return entries
