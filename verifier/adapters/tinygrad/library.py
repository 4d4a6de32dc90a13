"""The parts of an imported tinygrad that the adapter uses, under the names of any revision."""

from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from typing import Any

from ...ir.rule import Unsupported
from ...ir.types import INT, Type
from .operators import CASTS, TYPES, current_name
from .terms import F64

# An object of tinygrad's.
UOp = Any


class Library:
    def __init__(self, ops_module: str = "tinygrad.uop.ops") -> None:
        self.module, self.dtype_module = import_module(ops_module), import_module("tinygrad.dtype")
        self.UOp, self.UPat, dtypes = self.module.UOp, self.module.UPat, self.dtype_module.dtypes
        self.names: dict[Any, str] = {op: current_name(op.name) for op in self.module.Ops}
        self.ops = {name: op for op, name in self.names.items()}
        self.invalid = getattr(self.dtype_module, "Invalid", object())
        named = {type: getattr(dtypes, name, None) for name, type in TYPES.items()}
        named[INT] = named[INT] or getattr(dtypes, "index", None)
        self.dtypes: dict[Type, Any] = {type: dtype for type, dtype in named.items() if dtype is not None}
        self.types = {dtype: type for type, dtype in self.dtypes.items()}
        self._weak_float = getattr(dtypes, "weakfloat", None)
        if self._weak_float is not None:
            self.types[self._weak_float] = F64

    def type_of(self, node: UOp) -> Type:
        if node.dtype not in self.types:
            raise Unsupported(f"a value of type {node.dtype}")
        return self.types[node.dtype]

    def is_weak(self, dtype: Any) -> bool:
        return dtype is self.dtypes.get(INT) or dtype is self._weak_float

    def weak(self, type: Type) -> Any:
        """The type that a number has beside a value of this type, if that is another."""
        if not self._has_weak_operands or not (type.wraps or type.is_float):
            return None
        return self._weak_float if type.is_float else self.dtypes[INT]

    @cached_property
    def _has_weak_operands(self) -> bool:
        return self.is_weak((self.constant(1, self.dtypes[TYPES["int32"]]) + 1).src[1].dtype)

    @cached_property
    def counts(self) -> list[Type]:
        """The types that the count of a shift may have, besides that of the value."""
        value, count = (self.constant(1, self.dtypes[TYPES[name]]) for name in ("int32", "uint32"))
        return [TYPES["uint32"]] if value.alu(self.ops["SHL"], count).dtype is value.dtype else []

    @cached_property
    def _casts_have_arguments(self) -> bool:
        return self.constant(1, self.dtypes[TYPES["int32"]]).cast(self.dtypes[F64]).arg is not None

    def constant(self, value: Any, dtype: Any) -> UOp:
        return self.UOp.const(b=value, dtype=dtype)

    def node(self, name: str, dtype: Any, operands: Sequence[UOp]) -> UOp:
        return self.UOp(self.ops[name], dtype, tuple(operands), self.argument(name, dtype))

    def argument(self, name: str, dtype: Any) -> Any:
        return dtype if name in CASTS and self._casts_have_arguments else None
