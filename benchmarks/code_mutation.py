"""Spoils one token at a time anywhere in the functions of a file, and checks that `verify` notices.

This reaches helpers and loops. A record that changes and still holds is evaluated at many values with no
solver. If its claim is false there, the prover has missed a fault, and the exit status is 1.

A checkout in Python is imported.

python -m benchmarks.code_mutation CHECKOUT FILE[:FIRST-LAST]... [--count N] [--seed N] [--types LIST]
"""

import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import accumulate
from pathlib import Path
from tokenize import generate_tokens

import click

from benchmarks.history import HOLDS
from benchmarks.mutation import SWAPS, differs
from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.source import InputError, Lines, Source, read_source
from ruleproof.ir.types import scalar_type
from ruleproof.readers.cpp.tokens import Token, tokenize
from ruleproof.support.limits import lifted_limits
from ruleproof.verification.results import ProofOptions
from ruleproof.verification.run import Run

_SWAPS = {**SWAPS, ">": ">=", ">=": ">", "+=": "-=", "-=": "+=", "<<": ">>", ">>": "<<", "&": "|", "|": "&"}
_SWAPS |= {"min_value": "max_value", "max_value": "min_value"}
_IN_PYTHON = {**_SWAPS, "%": "//", "//": "%", "vmin": "vmax", "vmax": "vmin", "and": "or", "or": "and"}
_IN_PYTHON |= {"True": "False", "False": "True"}
MISSED = "MISSED"


def places(path: Path) -> list[Token]:
    """An operator counts where it has a space on each side, as it has not in a template or a declaration."""
    text = (source := read_source(path)).text
    if path.suffix == ".py":
        return list(_in_python(source))
    return [
        token
        for token in tokenize(source)
        if token.text in _SWAPS
        and (token.text[0].isalnum() or (text[token.offset - 1] + text[token.end]).isspace())
        and "CHECK" not in text[text.rfind("\n", 0, token.offset) : token.offset]
    ]


def _in_python(source: Source) -> Iterator[Token]:
    starts = [0, *accumulate(len(line) + 1 for line in source.text.split("\n"))]
    for token in generate_tokens(StringIO(source.text).readline):
        if token.string in _IN_PYTHON:
            offset = starts[token.start[0] - 1] + token.start[1]
            yield Token("symbol", token.string, offset, offset + len(token.string), source)


def outcome(original: Run, spoiled: Run) -> str:
    def key(run: Run, id: str) -> str | None:
        return next((run.rule(site).meaning.key() for site in run.sites if site.id == id), None)

    changed = [site for site in spoiled.sites if key(spoiled, site.id) != key(original, site.id)]
    if not changed:
        return "no record changes"
    ids = {site.id for site in changed}
    before = original.report([site for site in original.sites if site.id in ids]).records
    failing = {record.site.id for record in before if record.result.verdict not in HOLDS}
    records = spoiled.report([site for site in changed if site.id not in failing]).records
    if verdicts := {str(r.result.verdict) for r in records if r.result.verdict not in HOLDS}:
        return min(verdicts)
    meanings = [spoiled.rule(record.site).meaning for record in records]
    wrong = [each for each in meanings if any(differs(i) for i in each.instances() if not i.doubt)]
    if wrong:
        # A proof from a sketch says that a function is right if those that it calls are.
        is_callees = failing and all(each.sketch() and not any(map(differs, each.sketch())) for each in wrong)
        return "holds, on the contract of a record that failed already" if is_callees else MISSED
    return "holds, not told apart" if records else "its records failed already"


@click.command()
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("files", nargs=-1, required=True)
@click.option("--count", default=20, help="Mutants of each file.")
@click.option("--seed", default=0)
@click.option("--types", default="i32", help="At all types many records are refuted as they stand.")
@lifted_limits()
def main(checkout: Path, files: tuple[str, ...], count: int, seed: int, types: str) -> None:
    generator, counts = random.Random(seed), Counter[str]()
    reading = ReadOptions(
        frozenset(filter(None, map(scalar_type, types.split(",")))) or None, run_python=True
    )
    with tempfile.TemporaryDirectory() as name:
        os.environ["RULEPROOF_CACHE"] = str(Path(name, "cache"))
        copy = shutil.copytree(checkout, Path(name, "tree"), ignore=shutil.ignore_patterns(".git"))
        for file, _, span in (each.partition(":") for each in files):
            source, tokens = read_source(path := copy / file), places(path)
            if span:
                first, last = map(int, span.split("-"))
                tokens = [each for each in tokens if first <= Lines(source).number(each.offset) <= last]
            original = Run([path], reading, ProofOptions())
            for site in original.sites:
                original.rule(site)
            for token in generator.sample(tokens, min(count, len(tokens))):
                new = (_IN_PYTHON if path.suffix == ".py" else _SWAPS)[token.text]
                path.write_text(source.text[: token.offset] + new + source.text[token.end :], "utf-8")
                try:
                    found = outcome(original, Run([path], reading, ProofOptions()))
                except InputError:
                    found = "refused"
                counts[found] += 1
                click.echo(
                    f"{path.name}:{Lines(source).number(token.offset)}: {token.text} -> {new}: {found}"
                )
            path.write_text(source.text, "utf-8")
    click.echo(
        "\n".join([f"{counts.total()} mutants:", *(f"{n:6} {what}" for what, n in counts.most_common())])
    )
    sys.exit(1 if counts[MISSED] or not counts else 0)


if __name__ == "__main__":
    main()
