"""The only way to get a rule set. What it returns has been proved."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..ir.rule import Rule
from ..ir.source import Source
from ..readers.language.files import read_module
from ..readers.language.scope import Module
from ..support import shipped
from ..support.store import Store, digest
from ..support.targets import Target
from .index import RuleIndex, Shelf, by_root
from .matching import Rewrite
from .packing import PackedShelf, pack

if TYPE_CHECKING:
    from ..report.record import Record
    from ..verification.results import ProofOptions


class RuleSet:
    """Rules that were added, ahead of the shipped ones. Get one from `load`."""

    def __init__(
        self,
        added: Mapping[str | None, Sequence[Rewrite]],
        module: Module,
        shipped: bool,
        waived: tuple[str, ...] = (),
        with_poison: tuple[str, ...] = (),
    ) -> None:
        # By target. The simplifier's rules have none.
        self.added = {target: rewrites for target, rewrites in added.items() if rewrites}
        # The ids of the added rules that were left out.
        self.waived, self.with_poison = waived, with_poison
        self._shipped = shipped
        self._indexes: dict[tuple[str | None, tuple[str, ...]], RuleIndex] = {}
        # The definitions of the added files, which an expression may call.
        self.module = module

    def __reduce__(self) -> tuple[Any, ...]:
        return RuleSet, (self.added, self.module, self._shipped, self.waived, self.with_poison)

    def index(self, target: str | None, files: Sequence[str] = ()) -> RuleIndex:
        """The added rules for `target`, then all the rules of some shipped files, such as `select/ptx`.

        The shipped ones are proved at first use, or found in the cache.
        """
        key = target, tuple(files) if self._shipped else ()
        if key not in self._indexes:
            added = [by_root(self.added[target])] if target in self.added else []
            self._indexes[key] = RuleIndex(*added, *([_shipped(key[1])] if key[1] else []))
        return self._indexes[key]

    def added_selection(self, target: Target) -> list[RuleIndex]:
        """Rules for PTX serve CUDA C too, which prints PTX instructions."""
        return [self.index(name) for name in dict.fromkeys((target.name, target.library))]

    def selection(self, target: Target) -> list[RuleIndex]:
        """The added selection rules, then the shipped ones."""
        files = [f"select/{name}" for name in target.files]
        return [*self.added_selection(target), self.index(target.library, files)]

    def tidying(self, target: Target) -> RuleIndex:
        """It holds no added rules, since no rule can name the target `tidying`."""
        return self.index("tidying", [f"select/{target.tidying}"] if target.tidying else [])

    def halves(self, target: Target) -> RuleIndex:
        """Like `tidying`, it holds no added rules."""
        return self.index("halves", [f"select/{target.halves}"] if target.halves else [])

    def simplifier_passes(self) -> list[RuleIndex]:
        """The added rules go first alone, so that they see the expression before the library reshapes it."""
        alone = [self.index(None)] if None in self.added and self._shipped else []
        return [*alone, self.index(None, library_files())]


def is_shipped(file: str) -> bool:
    return Path(file).resolve().is_relative_to(shipped.RULES)


@cache
def library_files() -> tuple[str, ...]:
    return tuple(path.stem for path in sorted(shipped.RULES.glob("*.rules")))


def load(paths: Sequence[Path | Source] = (), *, unproved: bool = False, shipped: bool = True) -> RuleSet:
    """Raises RulesRefused if a rule under `paths` has no proof, unless `unproved` forces them in."""
    if not paths:
        return RuleSet({}, Module(), shipped)
    # A run that adds nothing, and finds the library in the cache, needs no front end or prover.
    from . import admission

    rules = admission.read(paths)
    if unproved:
        added = admission.by_target((rule, admission.rewrites(rule, None)) for rule in rules)
    else:
        added = admission.proved_by_target(admission.prove(rules))
    return _rule_set(paths, rules, added, shipped)


def load_proved(
    paths: Sequence[Path | Source], proving: "ProofOptions", shipped: bool
) -> tuple[RuleSet, list["Record"]]:
    """Those of the rules that have a proof, and the verdicts of all."""
    from . import admission

    rules = admission.read(paths)
    records = admission.judge(rules, proving, Store())
    return _rule_set(paths, rules, admission.proved_by_target(records), shipped), records


def _rule_set(
    paths: Sequence[Path | Source],
    rules: Sequence[Rule],
    added: Mapping[str | None, Sequence[Rewrite]],
    shipped: bool,
) -> RuleSet:
    module, texts = Module(), {given.path: given for given in paths if isinstance(given, Source)}
    for file in dict.fromkeys(rule.file for rule in rules):
        module.definitions = read_module(texts.get(file, Path(file))).definitions | module.definitions
    waived = tuple(rule.id for rule in rules if rule.waiver is not None)
    return RuleSet(added, module, shipped, waived, tuple(rule.id for rule in rules if rule.has_poison))


@cache
def _shipped(files: tuple[str, ...]) -> Shelf:
    root = shipped.RULES
    # Any shipped file may be `use`d by these.
    texts = [part for path in sorted(root.rglob("*.rules")) for part in (path.name, path.read_bytes())]
    store, key = Store(), digest("loaded", *files, *texts)
    groups = store.get([key]).get(key)
    if groups is None:
        from . import admission

        records = admission.prove(admission.read([root / f"{name}.rules" for name in files]))
        groups = pack(rewrite for record in records for rewrite in admission.proved_rewrites(record))
        store.put({key: groups})
    return PackedShelf(groups)
