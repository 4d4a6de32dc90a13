"""Cases a second that `replay` puts through each other compiler, beside the time in the compiler itself.

python -m benchmarks.compilers [DIR]
"""

import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click

from ruleproof.adapters.llvm.driver import Llc
from ruleproof.replay.cases.against import replay_against
from ruleproof.replay.cases.corpus import read_corpus
from ruleproof.replay.trials.compiler import open_compiler
from ruleproof.replay.trials.worker import Worker
from ruleproof.support import shipped
from ruleproof.support.limits import lifted_limits
from ruleproof.support.processes import Conversation

_EXAMPLE = shlex.join([sys.executable, str(Path(__file__).parents[1] / "examples/compiler.py")])
_RUNS = (
    *(("tvm", None, targets) for targets in ((), ("cuda",), ("opencl",))),
    ("halide", None, ()),
    *(("llvm", None, (target,)) for target in ("ptx", "xtensa")),
    ("command", _EXAMPLE, ()),
)


@contextmanager
def waits() -> Iterator[list[float]]:
    """The seconds of each wait for a compiler's process."""
    seconds: list[float] = []

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = time.perf_counter()
            try:
                return function(*arguments)
            finally:
                seconds.append(time.perf_counter() - start)

        return call

    with ExitStack() as stack:
        for owner, name in (Worker, "call"), (Conversation, "ask"), (Llc, "code"):
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        yield seconds


@click.command()
@click.argument("folder", default=shipped.CORPUS, type=click.Path(path_type=Path, exists=True))
@lifted_limits()
def main(folder: Path) -> None:
    cases = read_corpus(folder)
    for name, program, targets in _RUNS:
        with closing(open_compiler(name, program)) as compiler, waits() as seconds:
            start = time.perf_counter()
            replay_against(cases, targets, name, compiler)
            total = time.perf_counter() - start
        rates = f"{len(cases) / total:7.1f} cases/s, the compiler alone {len(cases) / sum(seconds):7.1f}"
        print(f"{' '.join((compiler.version, *targets)):28} {rates} ({total / sum(seconds):.1f}x its time)")


if __name__ == "__main__":
    main()
