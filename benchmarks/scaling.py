"""Checks that ten times the rules take about ten times the time.

python -m benchmarks.scaling
"""

import tempfile
from pathlib import Path

from benchmarks.measuring import verify

RULES = 2000
# Each number gives other rules, so that neither the cache nor the solver's memory helps.
_TEMPLATES = (
    "rewrite((x + {n}) + (y - x), y + {n})",
    "rewrite((x * {n} + y) / {n} + z, (y / {n} + x) + z)",
    "rewrite(select(x < y + {n}, x, y + {n}) + z, min(x, y + {n}) + z)",
    "rewrite((x + c0 * {n}) % c0 + y, x % c0 + y, c0 > 0)",
)


def visitor(first: int, count: int) -> str:
    """As long as the longer ones of Halide. Each rule has those before it as context."""
    chain = " ||\n".join(_TEMPLATES[n % len(_TEMPLATES)].format(n=n) for n in range(first, first + count))
    return (
        f"Expr Simplify::visit(const Add *op, ExprInfo *info) {{\n"
        f"auto rewrite = IRMatcher::rewriter(IRMatcher::add(op->a, op->b), op->type);\n"
        f"if (no_overflow_int(op->type) && ({chain})) {{ return rewrite.result; }}\nreturn op;\n}}\n"
    )


def main() -> None:
    times = []
    for count in (RULES, 10 * RULES):
        with tempfile.TemporaryDirectory() as name:
            source = Path(name) / "Simplify_Add.cpp"
            source.write_text("".join(visitor(first, 200) for first in range(2, count + 2, 200)))
            run = verify(source, "--types", "i32", cache=Path(name))
        print(f"{count:6} rules {run}")
        times.append(run.cpu)
    print(f"ten times the rules take {times[1] / times[0]:.1f}x the CPU time")


if __name__ == "__main__":
    main()
