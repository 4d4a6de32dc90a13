"""Runs a command and measures it, its worker processes included."""

import json
import os
import resource
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple


class Run(NamedTuple):
    cpu: float
    wall: float
    # Of the largest single process.
    megabytes: float
    report: dict[str, Any]

    def verdicts(self) -> str:
        counts = Counter(rule["verdict"] for rule in self.report["rules"])
        return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())

    def __str__(self) -> str:
        return f"{self.cpu:6.1f} s CPU {self.wall:6.2f} s wall {self.megabytes:4.0f} MB  {self.verdicts()}"


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def verify(*arguments: str | Path, cache: Path) -> Run:
    return measure("verify", *arguments, cache=cache)


def measure(name: str, *arguments: str | Path, cache: Path) -> Run:
    command = [Path(sys.executable).with_name("ruleproof"), name, "--format", "json", *arguments]
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env={**os.environ, "RULEPROOF_CACHE": str(cache)}
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    return Run(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, json.loads(output))
