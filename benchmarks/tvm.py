"""Times a cold and a warm `verify` of TVM's simplifier, and measures the largest worker.

python -m benchmarks.tvm TVM_CHECKOUT
"""

import tempfile
from pathlib import Path

import click

from benchmarks.measuring import verify


@click.command()
@click.argument("checkout", type=click.Path(exists=True, path_type=Path))
def main(checkout: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (verify(checkout, "--jobs", "2", cache=Path(cache)) for _ in range(2))
    print(f"cold {cold}\nwarm {warm}\nwarm is {cold.wall / warm.wall:.0f}x faster in wall time")


if __name__ == "__main__":
    main()
