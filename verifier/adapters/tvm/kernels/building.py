"""Has TVM build a module, and notes how its host code launches each kernel."""

from typing import Any, NamedTuple

from ....ir.rule import Unsupported
from ....ir.source import InputError

_LAUNCH_AXES = "tirx.kernel_launch_params"


class Launch(NamedTuple):
    name: str
    # TVM's scalars, and the buffers that own the memory which is passed.
    arguments: list[Any]
    extents: dict[str, Any]


class Built(NamedTuple):
    cuda: str
    # The module just after its kernels were split from its host functions.
    lowered: Any

    def kernel_names(self) -> list[str]:
        return sorted(v.name_hint for v, function in self.lowered.functions.items() if _is_kernel(function))


def class_of(node: Any) -> str:
    return type(node).__name__


def _is_kernel(function: Any) -> bool:
    return _LAUNCH_AXES in (function.attrs or {})


def build(module: Any, target: Any) -> Built:
    import tvm

    split: list[Any] = []

    @tvm.ir.instrument.pass_instrument
    class Watcher:
        def run_after_pass(self, result: Any, info: Any) -> None:
            if not split and any(map(_is_kernel, result.functions.values())):
                split.append(result)

    outer = tvm.transform.PassContext.current()
    settings = outer.opt_level, list(outer.required_pass), list(outer.disabled_pass)
    try:
        with tvm.transform.PassContext(*settings, [Watcher()], dict(outer.config)):
            imports = tvm.tirx.build(module, target=target).imports
    except Exception as error:
        raise InputError(f"TVM does not build the module: {str(error).strip()[:2000]}") from None
    if not (split and len(imports) == 1):
        raise InputError("the module has no CUDA kernel", hint="bind its loops to blockIdx and threadIdx")
    return Built(str(imports[0].inspect_source()), split[0])


def launches(built: Built, host: str) -> list[Launch]:
    """In order. Raises Unsupported if the host function does anything else."""
    owners: dict[Any, Any] = {}
    found = []

    def owner(node: Any) -> Any:
        is_pointer = class_of(node) == "Call" and node.op.name.endswith("buffer_data")
        return owners.get(node.args[0], node.args[0]) if is_pointer else node

    waiting = [built.lowered[host].body]
    while waiting:
        statement = waiting.pop()
        match class_of(statement):
            case "SeqStmt":
                waiting += reversed(list(statement.seq))
            case "DeclBuffer":
                owners[statement.buffer] = owner(statement.data)
            case "AllocBuffer":
                pass
            case "Evaluate" if class_of(call := statement.value) == "Call" and "call_packed" in call.op.name:
                name, *passed = call.args
                if name.value not in built.kernel_names():
                    raise Unsupported(f"host code that calls `{name.value}`")
                kernel = built.lowered[name.value]
                count = len(kernel.params)
                extents = dict(zip(map(str, kernel.attrs[_LAUNCH_AXES]), passed[count:], strict=False))
                found.append(Launch(name.value, list(map(owner, passed[:count])), extents))
            case kind:
                raise Unsupported(f"host code with TVM's node {kind}")
    return found
