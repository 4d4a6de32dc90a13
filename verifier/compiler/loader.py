"""The only way to get a rule set. What it returns has been proved."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from verifier.compiler.index import Index, Shelf, shelf_of
from verifier.compiler.matching import Rewrite
from verifier.compiler.packing import pack, unpacked
from verifier.frontends.language.files import read_module, shipped_rules
from verifier.frontends.language.scope import Module
from verifier.store import Store, digest


class RuleSet:
    """Rules that were added, ahead of the shipped ones. Get one from `load`."""

    def __init__(self, added: Mapping[str | None, Sequence[Rewrite]], module: Module, shipped: bool) -> None:
        self._added = {target: shelf_of(rewrites) for target, rewrites in added.items() if rewrites}
        self._shipped = shipped
        self._indexes: dict[tuple[str | None, tuple[str, ...]], Index] = {}
        # The definitions of the added files, which an expression may call.
        self.module = module

    def index(self, target: str | None, files: Sequence[str] = ()) -> Index:
        """The added rules for `target`, then all the rules of some shipped files, such as `select/ptx`.

        The shipped ones are proved at first use, or found in the cache.
        """
        key = target, tuple(files) if self._shipped else ()
        if key not in self._indexes:
            added = [self._added[target]] if target in self._added else []
            self._indexes[key] = Index(*added, *([_shipped(key[1])] if key[1] else []))
        return self._indexes[key]

    def simplifier_passes(self) -> list[Index]:
        """The added rules go first alone, so that they see the expression before the library reshapes it."""
        alone = [self.index(None)] if None in self._added and self._shipped else []
        return [*alone, self.index(None, library_files())]


@cache
def library_files() -> tuple[str, ...]:
    return tuple(path.stem for path in sorted(shipped_rules().glob("*.rules")))


def load(paths: Sequence[Path] = (), *, unproved: bool = False, shipped: bool = True) -> RuleSet:
    """Raises RulesRefused if a rule under `paths` has no proof, unless `unproved` forces them in."""
    added: dict[str | None, list[Rewrite]] = defaultdict(list)
    module = Module()
    if paths:
        # A run that adds nothing, and finds the library in the cache, needs no front end or prover.
        from verifier.compiler import gate

        rules = gate.read(paths)
        if unproved:
            for rule in rules:
                added[rule.target] += gate.rewrites(rule, None)
        else:
            for record in gate.prove(rules):
                assert record.rule
                added[record.rule.target] += gate.proved_rewrites(record)
        for file in dict.fromkeys(rule.file for rule in rules):
            module.definitions = read_module(Path(file)).definitions | module.definitions
    return RuleSet(added, module, shipped)


@cache
def _shipped(files: tuple[str, ...]) -> Shelf:
    root = shipped_rules()
    # Any shipped file may be `use`d by these.
    texts = [part for path in sorted(root.rglob("*.rules")) for part in (path.name, path.read_bytes())]
    store, key = Store(), digest("loaded", *files, *texts)
    groups = store.get([key]).get(key)
    if groups is None:
        from verifier.compiler import gate

        records = gate.prove(gate.read([root / f"{name}.rules" for name in files]))
        groups = pack(rewrite for record in records for rewrite in gate.proved_rewrites(record))
        store.put({key: groups})
    return unpacked(groups)
