"""Reads one kernel of a scheduled function, before TVM has lowered anything."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import inf
from typing import Any

from ....ir.expr import TRUE, Expr, all_of, apply, cast, implies, literal, negation, variable, variables
from ....ir.rule import Unsupported
from ....ir.types import BOOL, Type
from ....readers.machines.kernels.source import (
    AXES,
    Array,
    Assume,
    Coordinate,
    Index,
    Loop,
    Read,
    Statement,
    Visit,
    Write,
    axis_variable,
    nested,
)
from ....semantics.division import OPERATORS as DIVISIONS
from ....semantics.evaluate import fold
from ..objects import read_node, read_type
from .building import class_of

NO_OVERFLOW = "no overflow: the source's signed 32- and 64-bit arithmetic on data does not overflow"
FINITE_INPUTS = "finite floats: no float that the source loads is infinite or NaN"
_INDEX = Type("i", 64)
_REDUCTION = 2
_ON_BOOLS = ("not", "eq", "ne", "bitand", "bitor", "bitxor")


def constant(node: Any, what: str) -> int:
    if class_of(node) != "IntImm":
        raise Unsupported(f"{what} `{node}`, which is not a constant")
    return int(node.value)


def _scalar_type(dtype: Any) -> Type:
    type = read_type(str(dtype))
    if type.lanes or (type != BOOL and type.bits not in (8, 16, 32, 64)):
        raise Unsupported(f"TVM's type {dtype}")
    return type


def is_buffer(node: Any) -> bool:
    return class_of(node.ty) == "BufferType"


class Names:
    """What the kernels of one function share: its buffers and scalar parameters, each named apart."""

    def __init__(self, parameters: Sequence[Any]) -> None:
        self.arrays: dict[Any, Array] = {}
        self._taken = set(AXES)
        self.scalars = {
            p: self.fresh(p.name, _scalar_type(p.ty.dtype)) for p in parameters if not is_buffer(p)
        }

    def _unique(self, name: str) -> str:
        unique = f"{name}#{len(self._taken)}" if name in self._taken else str(name)
        self._taken.add(unique)
        return unique

    def fresh(self, name: str, type: Type) -> Expr:
        return variable(self._unique(name), type)

    def array(self, buffer: Any) -> Array:
        if buffer not in self.arrays:
            if buffer.scope() not in ("global", "local"):
                raise Unsupported(f"`{buffer.name}`, which is in {buffer.scope()} memory")
            has_layout = buffer.layout is not None and not buffer.layout.is_trivial()
            if has_layout or len(buffer.strides) or constant(buffer.elem_offset, "the offset"):
                raise Unsupported(f"`{buffer.name}`, which has a layout, strides or an offset")
            shape = tuple(constant(extent, "the extent") for extent in buffer.shape)
            name, type = self._unique(buffer.name), _scalar_type(buffer.dtype)
            self.arrays[buffer] = Array(name, type, shape, int(buffer.data_alignment))
        return self.arrays[buffer]


class KernelReader:
    def __init__(self, names: Names, launch: dict[str, int]) -> None:
        self._names, self._launch = names, launch
        self._values: dict[Any, Expr] = dict(names.scalars)
        self._data = set(names.scalars.values())
        self._body: list[Statement] = []
        self._condition = TRUE

    def read(self, statement: Any) -> tuple[Statement, ...]:
        outer, self._body = self._body, []
        self._statement(statement)
        inner, self._body = self._body, outer
        return tuple(inner)

    @contextmanager
    def _only_if(self, condition: Expr) -> Iterator[None]:
        outer, self._condition = self._condition, all_of([self._condition, condition])
        yield
        self._condition = outer

    def _statement(self, node: Any) -> None:
        match class_of(node):
            case "SeqStmt":
                for each in node.seq:
                    self._statement(each)
            case "For" if node.step is None or constant(node.step, "the step") == 1:
                axis = node.thread_binding.thread_tag if node.thread_binding is not None else ""
                self._loop(node.loop_var, self._expr(node.min), node.extent, str(axis), node.body)
            case "AttrStmt" if node.attr_key == "thread_extent":
                start = literal(0, _scalar_type(node.node.var.ty.dtype))
                self._loop(node.node.var, start, node.value, str(node.node.thread_tag), node.body)
            case "SBlockRealize":
                with self._only_if(self._expr(node.predicate)):
                    self._block(node.block, list(map(self._expr, node.iter_values)))
            case "IfThenElse":
                condition = self._expr(node.condition)
                for taken, arm in ((condition, node.then_case), (negation(condition), node.else_case)):
                    if arm is not None:
                        with self._only_if(taken):
                            self._statement(arm)
            case "BufferStore" if node.predicate is None:
                value, (array, index) = self._expr(node.value), self._element(node)
                self._body.append(Write(self._condition, array, index, cast(array.type, value)))
            case "Bind":
                self._values[node.var] = self._expr(node.value)
            case "AllocBuffer":
                self._names.array(node.buffer)
            case "Evaluate":
                self._expr(node.value)
            case kind:
                raise Unsupported(f"TVM's statement {kind}")

    def _loop(self, counter: Any, start: Expr, extent: Any, axis: str, body: Any) -> None:
        """Vectorized, unrolled and virtual loops mean what plain ones do."""
        trips = constant(extent, "the extent")
        if axis in AXES and self._launch.get(axis, 1) != trips:
            raise Unsupported(
                f"a loop of {trips} over {axis}, of which {self._launch.get(axis, 1)} are launched"
            )
        if trips == 1:
            self._values[counter] = start
            self._statement(body)
            return
        index = axis_variable(axis) if axis in AXES else self._names.fresh(counter.name, start.type)
        self._values[counter] = apply("add", cast(start.type, index), start)
        inner = self.read(body)
        if any(loop.variable is index for _, loops in nested(inner) for loop in loops):
            raise Unsupported(f"two nested loops that are both bound to {axis}")
        self._body.append(Loop(index, trips, inner))

    def _block(self, block: Any, values: list[Expr]) -> None:
        if len(block.match_buffers):
            raise Unsupported(f"match_buffer in the block `{block.name_hint}`")
        coordinates, at_first = [], []
        for axis, given in zip(block.iter_vars, values, strict=True):
            value = self._values[axis.var] = cast(_scalar_type(axis.var.ty.dtype), given)
            position = apply("sub", value, cast(value.type, self._expr(axis.dom.min)))
            coordinates.append(Coordinate(position, constant(axis.dom.extent, "the extent")))
            if axis.iter_type == _REDUCTION:
                at_first.append(apply("eq", position, literal(0, value.type)))
        if coordinates:
            arrays = tuple(self._names.array(region.buffer) for region in block.writes)
            self._body.append(Visit(self._condition, arrays, tuple(coordinates)))
        if block.init is not None:
            with self._only_if(all_of(at_first)):
                self._statement(block.init)
        self._statement(block.body)

    def _element(self, access: Any) -> tuple[Array, Expr]:
        array, flat = self._names.array(access.buffer), literal(0, _INDEX)
        for extent, index in zip(array.shape, access.indices, strict=True):
            value = cast(_INDEX, self._expr(index))
            if not self._data.isdisjoint(variables(value)):
                self._body.append(Index(self._condition, value, extent))
            flat = apply("add", apply("mul", flat, literal(extent, _INDEX)), value)
        return array, flat

    def _expr(self, node: Any) -> Expr:
        _scalar_type(node.ty.dtype)
        kind = class_of(node)
        match node.op.name.rpartition(".")[2] if kind == "Call" else kind:
            case "Var":
                if node not in self._values:
                    raise Unsupported(f"the variable `{node.name}`, which the kernel does not bind")
                return self._values[node]
            case "BufferLoad" if node.predicate is None:
                return self._load(node)
            case "Let":
                self._values[node.var] = self._expr(node.value)
                return self._expr(node.body)
            case "likely":
                return self._expr(node.args[0])
            case "if_then_else":
                return self._choice(*node.args)
            case "Select":
                return self._choice(node.condition, node.true_value, node.false_value)
            case "And" | "Or":
                first = self._expr(node.a)
                with self._only_if(first if kind == "And" else negation(first)):
                    return apply(kind.lower(), first, self._expr(node.b))
        e = read_node(node, self._expr)
        if (e.op in DIVISIONS and e.type.is_float) or (
            kind != "Cast" and e.args and e.args[-1].type == BOOL and e.op not in _ON_BOOLS
        ):
            raise Unsupported(f"`{e.op}` of {e.args[-1].type}")
        if e.op in ("add", "sub", "mul") and e.type.is_wide_signed:
            self._assume_it_fits(e)
        return fold(e) if e.op == "cast" else e

    def _choice(self, test: Any, first: Any, second: Any) -> Expr:
        condition = self._expr(test)
        with self._only_if(condition):
            chosen = self._expr(first)
        with self._only_if(negation(condition)):
            return apply("select", condition, chosen, self._expr(second))

    def _load(self, node: Any) -> Expr:
        array, index = self._element(node)
        value = self._names.fresh(f"value of {array.name}", array.type)
        self._data.add(value)
        self._body.append(Read(self._condition, array, index, value))
        if array.type.is_float:
            self._assume(apply("lt", apply("abs", value), literal(inf, array.type)), FINITE_INPUTS)
        return value

    def _assume_it_fits(self, e: Expr) -> None:
        if not self._data.isdisjoint(variables(e)):
            wide = Type("i", 2 * e.type.bits)
            exact = apply(e.op, *(cast(wide, operand) for operand in e.args))
            self._assume(apply("eq", cast(wide, e), exact), NO_OVERFLOW)

    def _assume(self, fact: Expr, text: str) -> None:
        self._body.append(Assume(implies(self._condition, fact), text))
