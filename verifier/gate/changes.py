"""Compares the rules of two trees by what they mean."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from ..ir.rule import Unread
from ..ir.source import bare_text
from ..report.record import Site
from .pairing import pair_up

ADDED, CHANGED, AFFECTED = "added", "changed", "affected"
# Likeness only chooses between "changed" and "added", and costs a comparison for each pair.
_MAX_COMPARISONS = 10_000


class Changes(NamedTuple):
    # Rules that mean what they meant are left out.
    kinds: dict[Site, str]
    removed: list[Site]


def compare(new: Sequence[Site], old: Sequence[Site]) -> Changes:
    pairs = pair_up(
        new,
        old,
        [
            lambda site: (site.file, site.name, site.state),
            lambda site: (site.name, site.state),
            lambda site: (site.file, _text(site)),
            lambda site: site.name and (site.file, site.name),
            lambda site: (site.file, site.fingerprint),
            _text,
            lambda site: site.name,
            lambda site: site.state,
        ],
    )
    taken = set(pairs.values())
    removed = [site for position, site in enumerate(old) if position not in taken]
    by_likeness = len(removed) * (len(new) - len(pairs)) <= _MAX_COMPARISONS
    kinds = {}
    for position, site in enumerate(new):
        if position in pairs:
            before = old[pairs[position]]
            if (before.name, before.state, before.waiver) != (site.name, site.state, site.waiver):
                same_words = _text(before) == _text(site) and before.waiver == site.waiver
                kinds[site] = AFFECTED if same_words else CHANGED
        elif by_likeness and (edited := _most_alike(site, removed)):
            removed.remove(edited)
            kinds[site] = CHANGED
        else:
            kinds[site] = ADDED
    return Changes(kinds, removed)


def unread_changes(new: Sequence[Unread], old: Sequence[Unread]) -> list[str]:
    """No verdict speaks for this code, so a person has to look at it."""

    def digests(listed: Sequence[Unread]) -> dict[str, set[str]]:
        found = defaultdict(set)
        for each in listed:
            found[f"{each.function} in {each.file}" if each.function else each.file].add(each.digest)
        return found

    now, then = digests(new), digests(old)
    return [
        f"unread code {ADDED if name not in then else CHANGED if name in now else 'removed'}: {name}"
        for name in {**now, **then}
        if now.get(name) != then.get(name)
    ]


def _text(site: Site) -> str:
    return bare_text(site.text, is_cpp=site.name is None)


def _most_alike(site: Site, others: Sequence[Site]) -> Site | None:
    """An imported rule has no name to follow it by."""
    texts = {_text(other): other for other in others if other.file == site.file and other.name is None}
    return next((texts[text] for text in get_close_matches(_text(site), texts, n=1, cutoff=0.7)), None)
