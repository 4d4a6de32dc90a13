"""A rule for each kernel of a scheduled module: that its PTX does what its TIR says."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

from ....executors.cuda import default_ptx
from ....executors.interface import DEFAULT_SECONDS
from ....ir.expr import Expr
from ....ir.rule import Kind, Meaning, Rule, Unreadable, Unsupported
from ....ir.source import InputError
from ....readers.machines.kernels.source import AXES, Array, KernelSource, Read, Write, nested
from ....readers.machines.ptx.functions import Function, read_functions
from ....readers.machines.ptx.kernels import CompiledKernel
from ....support.processes import ExecutionError
from ....support.toolchains import NVRTC
from .building import Built, Launch, build, class_of, launches
from .tir import KernelReader, Names, constant, is_buffer

SEPARATE_BUFFERS = "separate buffers: no two overlap, and each is aligned as it is declared"
NO_FAST_MATH = "no fast maths: NVRTC's defaults, without the --use_fast_math that TVM's runtime adds"
_ARCHITECTURE = "sm_80"


def read_kernels(module: Any, target: Any, code: str | None) -> list[Rule] | None:
    """None if `module` is not TVM's. `code` is PTX that stands in for NVRTC's."""
    if type(module).__module__.partition(".")[0] != "tvm" or class_of(module) not in ("IRModule", "PrimFunc"):
        return None
    import tvm

    module = tvm.IRModule.from_expr(module) if class_of(module) == "PrimFunc" else module
    target = _target(target)
    built = build(module, target)
    compiled = read_functions(_ptx(built, str(target.arch)) if code is None else code)
    assumes = (SEPARATE_BUFFERS, *[NO_FAST_MATH] * (code is None))
    meanings: dict[str, Meaning] = {}
    unread: dict[str, Meaning] = {}
    for name, function in module.functions.items():
        try:
            meanings |= _meanings(function, launches(built, name.name_hint), compiled, assumes)
        except Unsupported as error:
            unread[name.name_hint] = Unreadable(str(error))
    # What is wrong with a function is said of its kernels, or of itself if it has none.
    for host, why in unread.items():
        meanings |= dict.fromkeys(
            [name for name in built.kernel_names() if name.startswith(f"{host}_kernel")] or [host], why
        )
    for name in built.kernel_names():
        meanings.setdefault(name, Unreadable("a kernel that no function launches"))
    return [
        Rule(name, "", 0, 0, name, meanings[name], origin="tvm", kind=Kind.FUNCTION)
        for name in sorted(meanings)
    ]


def _target(given: Any) -> Any:
    import tvm

    try:
        described = {"kind": given} if isinstance(given, str) else given
        target = tvm.target.Target(
            {"arch": _ARCHITECTURE, **described} if isinstance(described, dict) else given
        )
    except Exception:
        target = None
    if target is None or target.kind.name != "cuda":
        raise InputError(f"cannot validate for the target `{given}`", hint='give "cuda", or a CUDA target')
    return target


def _ptx(built: Built, architecture: str) -> str:
    NVRTC.require()
    try:
        return default_ptx(built.cuda, architecture, DEFAULT_SECONDS)
    except ExecutionError as error:
        raise InputError(f"TVM's CUDA does not compile: {error}") from None


def _kernels_in(statement: Any) -> Iterator[Any]:
    if class_of(statement) == "SeqStmt":
        for each in statement.seq:
            yield from _kernels_in(each)
    elif class_of(statement) == "SBlockRealize" and not (
        *statement.iter_values,
        *statement.block.match_buffers,
    ):
        yield from _kernels_in(statement.block.body)
    elif class_of(statement) != "AllocBuffer":
        yield statement


def _meanings(
    function: Any, launched: Sequence[Launch], compiled: Mapping[str, Function], assumes: tuple[str, ...]
) -> Iterator[tuple[str, Meaning]]:
    statements = list(_kernels_in(function.body))
    if not len(statements) == len(launched) == len({launch.name for launch in launched}):
        raise Unsupported(f"a function of {len(statements)} loop nests, which makes {len(launched)} launches")
    for statement, launch in zip(statements, launched, strict=True):
        try:
            if launch.name not in compiled:
                raise Unsupported(f"PTX without the kernel `{launch.name}`")
            others = [other for other in statements if other is not statement]
            source = _source(function, statement, launch, others)
            has_floats = any(each.type.is_float for each in _arrays(source))
            yield launch.name, CompiledKernel(source, compiled[launch.name], assumes[: 1 + has_floats])
        except Unsupported as error:
            yield launch.name, Unreadable(str(error))


def _arrays(source: KernelSource) -> set[Array]:
    return {each.array for each, _ in nested(source.body) if isinstance(each, Read | Write)}


def _source(function: Any, statement: Any, launch: Launch, others: Sequence[Any]) -> KernelSource:
    names = Names(function.params)
    extents = {axis: constant(size, "the extent") for axis, size in launch.extents.items() if axis in AXES}
    body = KernelReader(names, extents).read(statement)
    arguments = tuple(_argument(passed, function, names) for passed in launch.arguments)
    if len(set(arguments)) < len(arguments):
        raise Unsupported("a launch that passes one buffer twice")
    unpassed = {buffer: array for buffer, array in names.arrays.items() if array not in arguments}
    for buffer in (buffer for other in others for buffer in _buffers(other)):
        if buffer in unpassed and not _is_parameter(buffer, function):
            raise Unsupported(f"the buffer `{buffer.name}`, whose storage TVM has shared")
    # TVM drops a parameter that it does not need, which is still memory that others see.
    return KernelSource(
        body, extents, arguments, tuple(unpassed[p] for p in function.params if p in unpassed)
    )


def _is_parameter(buffer: Any, function: Any) -> bool:
    return any(buffer.same_as(parameter) for parameter in function.params)


def _buffers(statement: Any) -> list[Any]:
    from tvm import tirx

    found: list[Any] = []
    tirx.stmt_functor.post_order_visit(statement, found.append)
    return [node.buffer for node in found if class_of(node) in ("BufferLoad", "BufferStore")]


def _argument(passed: Any, function: Any, names: Names) -> Array | Expr:
    if passed in names.scalars:
        return names.scalars[passed]
    if class_of(passed) != "Var" or not is_buffer(passed):
        raise Unsupported(f"the kernel argument `{passed}`")
    if _is_parameter(passed, function):
        return names.array(passed)
    # Lowering makes a new buffer for one that the function allocates, and only its name tells which.
    size = prod(constant(extent, "the extent") for extent in passed.shape)
    alike = [
        buffer
        for buffer in names.arrays
        if buffer.name == passed.name and not _is_parameter(buffer, function)
    ]
    if len(alike) != 1 or (size, str(passed.dtype)) != (
        prod(names.array(alike[0]).shape),
        str(alike[0].dtype),
    ):
        raise Unsupported(f"the buffer `{passed.name}`, whose storage TVM has shrunk or shared")
    return names.array(alike[0])
