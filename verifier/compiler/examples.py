"""Runs the examples that rules carry, with the rules of the tree that was given and no others."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..ir.expr import Expr
from ..ir.printer import show
from ..ir.rule import Example, Rule
from ..report.record import ExampleResult, Record
from ..support.store import Store
from ..verification.results import ProofOptions
from . import admission
from .bounds import Analysis
from .errors import StepLimit
from .index import RuleIndex, by_root
from .loader import is_shipped
from .matching import Rewrite
from .simplifier import Rewriter
from .terms import value_at
from .text import same_form

_Key = tuple[Path, int]


def check_examples(
    rules: Sequence[Rule],
    wanted: Sequence[Rule],
    records: Iterable[Record] = (),
    proving: ProofOptions | None = None,
    store: Store | None = None,
) -> list[ExampleResult]:
    """A result for each example of `wanted`, unless its rule is waived or has no proof.

    `rules` are all those of the tree. `records` are verdicts that cover every type of their rules.
    """
    tree = _Tree(_with_neighbours(rules), records, proving or ProofOptions(), store or Store())
    loadable = tree.proved([rule for rule in wanted if rule.examples and rule.waiver is None])
    return [
        ExampleResult(
            rule.id, rule.file, e.line, f"{show(e.given)} => {show(e.expected)}", tree.failure(rule, e)
        )
        for rule in loadable
        for e in rule.examples
    ]


def _key(rule: Rule) -> _Key:
    return Path(rule.file).resolve(), rule.line


def _with_neighbours(rules: Sequence[Rule]) -> list[Rule]:
    """The shipped files of one folder are always loaded together, so one of them stands for all."""
    files = {Path(file).resolve() for file in {rule.file for rule in rules}}
    folders = {file.parent for file in files if is_shipped(str(file))}
    missing = sorted({file for folder in folders for file in folder.glob("*.rules")} - files)
    others = [rule for file in missing for rule in admission.rules_under(file)]
    return sorted([*rules, *others], key=_key) if others else list(rules)


class _Tree:
    """Proves a rule only once an example reaches it, so that `--only` stays quick."""

    def __init__(
        self, rules: Sequence[Rule], records: Iterable[Record], proving: ProofOptions, store: Store
    ) -> None:
        self._rules = {_key(rule): rule for rule in rules}
        self._records = {_key(record.rule): record for record in records if record.rule}
        self._proving, self._store = proving, store
        self._indexes: dict[tuple[Path, str | None], tuple[RuleIndex, dict[str, _Key]]] = {}

    def proved(self, rules: Sequence[Rule]) -> list[Rule]:
        # The tree's own copy of a rule has all its types.
        new = [self._rules[key] for key in map(_key, rules) if key not in self._records]
        for rule, record in zip(new, admission.judge(new, self._proving, self._store), strict=True):
            self._records[_key(rule)] = record
            if not record.holds or record.result.lanes:
                self._indexes.clear()
        return [rule for rule in rules if self._records[_key(rule)].holds]

    def failure(self, rule: Rule, example: Example) -> str | None:
        ranges = {v: (value_at(low, {}), value_at(high, {})) for v, low, high in example.ranges}
        while True:
            index, keys = self._index(rule)
            rewriter = Rewriter(Analysis(ranges))
            result: Expr | StepLimit
            try:
                result = rewriter.settle(example.given, index, outermost_first=rule.target is not None)
            except StepLimit as limit:
                result = limit
            fired = dict.fromkeys(keys[step.rule] for step in rewriter.steps)
            if all(key in self._records for key in fired):
                break
            self.proved([self._rules[key] for key in fired])
        names = ", ".join(self._rules[key].id for key in fired)
        if isinstance(result, StepLimit):
            return f"the rules do not settle: {names}"
        outcome = f"{show(result)} ({f'by {names}' if names else 'no rule fired'})"
        if _key(rule) not in fired:
            return f"the rule did not fire: the output is {outcome}"
        return None if same_form(result, example.expected) else f"the output differs: it is {outcome}"

    def _index(self, owner: Rule) -> tuple[RuleIndex, dict[str, _Key]]:
        """Two files may use one id, so the rewrites here are named by their place in the tree."""
        folder = _key(owner)[0].parent
        if (folder, owner.target) not in self._indexes:
            keys = {
                str(number): key
                for number, (key, rule) in enumerate(self._rules.items())
                # A folder further down holds another stage, such as lowering, which undoes simplification.
                if rule.target == owner.target and folder not in key[0].parent.parents
            }
            rewrites = [replace(r, rule=name) for name, key in keys.items() for r in self._rewrites(key)]
            self._indexes[folder, owner.target] = RuleIndex(by_root(rewrites)), keys
        return self._indexes[folder, owner.target]

    def _rewrites(self, key: _Key) -> Iterable[Rewrite]:
        if key in self._records:
            return admission.proved_rewrites(self._records[key])
        return admission.rewrites(self._rules[key], None)
