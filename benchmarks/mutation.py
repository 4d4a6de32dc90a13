"""Spoils the right side of every rule in a copy of a checkout, and checks that `verify` notices.

A mutant that is not refuted is evaluated at many values, with no solver. If the two sides differ
where the rule can fire, the prover has missed a fault, and the exit status is 1.

python -m benchmarks.mutation TVM_OR_HALIDE_CHECKOUT [--seed N] [--types LIST]
"""

import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.measuring import verify
from ruleproof.ir.rule import Instance, ReadOptions
from ruleproof.ir.source import Lines, read_source
from ruleproof.ir.types import scalar_type
from ruleproof.prover.machine import in_range, is_exact
from ruleproof.prover.problem import Problem
from ruleproof.prover.sampling import guided_samples
from ruleproof.prover.shapes import small_shapes
from ruleproof.readers.cpp.tokens import Token, partners, tokenize
from ruleproof.readers.discovery import discover
from ruleproof.semantics.evaluate import Evaluator
from ruleproof.support.limits import lifted_limits

SAMPLES = 600
_SOURCES = ("rewrite_simplify.cc", "Simplify_*")
_PAIRS = (("+", "-"), ("min", "max"), ("<", "<="), ("==", "!="), ("&&", "||"), ("true", "false"), ("0", "1"))
SWAPS = {
    **{a: b for pair in _PAIRS for a, b in (pair, pair[::-1])},
    **{"*": "+", "/": "%", "%": "/", "2": "3", "floordiv": "floormod", "truncdiv": "floordiv"},
    **{"floormod": "truncmod", "truncmod": "floormod"},
}


def arguments(tokens: list[Token]) -> Iterator[tuple[Token, list[list[Token]]]]:
    """Each rule's first token and arguments."""
    closing = partners(tokens)
    for start, token in enumerate(tokens):
        if (token.text == "rewrite" or token.text.startswith("TVM_TRY_")) and start + 1 in closing:
            found: list[list[Token]] = [[]]
            position = start + 2
            while position < closing[start + 1]:
                end = closing.get(position, position) + 1
                if tokens[position].text == ",":
                    found.append([])
                else:
                    found[-1] += tokens[position:end]
                position = end
            yield token, found


def spoil(path: Path, copy: Path, generator: random.Random) -> set[int]:
    """Changes one token of each right side. Returns the lines of the rules that it changed."""
    source = read_source(path)
    text, lines, spoiled = source.text, Lines(source), set()
    for first, (left, *rest) in reversed(list(arguments(tokenize(source)))):
        names = sorted({token.text for token in left} & set("xyzwuv"))
        edits = [(t, SWAPS[t.text]) for t in rest[0] if t.text in SWAPS] if rest else []
        edits += [(t, n) for side in rest[:1] for t in side for n in names if t.text in names and n != t.text]
        # Halide has no unary plus.
        edits = [(t, new) for t, new in edits if t.text != "-" or text[t.end] == " "]
        if edits:
            token, new = generator.choice(edits)
            text = text[: token.offset] + new + text[token.end :]
            spoiled.add(lines.number(first.offset))
    copy.write_text(text, encoding="utf-8")
    return spoiled


def differs(instance: Instance) -> bool:
    facts = (*instance.when, *(fact.condition for fact in instance.context))
    problem = Problem(facts, instance.lhs, instance.rhs, instance.lane_symbols)
    return any(
        problem.solved_by(values) and in_range(instance, Evaluator(values)) and is_exact(instance, values)
        for values in guided_samples(problem, small_shapes(problem), SAMPLES)
    )


@click.command()
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0)
@click.option("--types", default="all")
@click.option(
    "--verbose", is_flag=True, help="Say why each unsupported mutant is, which should be its types."
)
@lifted_limits()
def main(checkout: Path, seed: int, types: str, verbose: bool) -> None:
    generator, counts = random.Random(seed), Counter[str]()
    chosen = frozenset(filter(None, map(scalar_type, types.split(","))))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = sorted(path for pattern in _SOURCES for path in checkout.rglob(pattern))
        spoiled = {(p.name, line) for p in paths for line in spoil(p, folder / p.name, generator)}
        records = verify(folder, "--types", types, cache=folder).report["rules"]
        rules = {r.id: r for unit in discover(folder) for r in unit.read(ReadOptions(chosen or None)).rules}
    for record in records:
        if (Path(record["file"]).name, record["line"]) not in spoiled:
            continue
        outcome = "shadowed" if record["shadowed"] else record["verdict"]
        if outcome not in ("refuted", "unsupported"):
            rule = rules[record["id"]]
            outcome = (
                "MISSED" if any(map(differs, rule.meaning.instances())) else f"{outcome}, not told apart"
            )
            if outcome == "MISSED" or record["verdict"] == "unknown":
                print(f"{outcome}: {record['id']} is {record['verdict']}\n{rule.text}")
        counts[outcome] += 1
        if outcome == "unsupported" and verbose:
            print(f"{record['id']}: {record['reason']}")
    print(
        f"{counts.total()} mutants:", *(f"\n{count:6} {outcome}" for outcome, count in counts.most_common())
    )
    sys.exit(1 if counts["MISSED"] or not counts else 0)


if __name__ == "__main__":
    main()
