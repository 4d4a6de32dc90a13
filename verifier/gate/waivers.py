"""Which rules the waivers of a configuration cover."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..report.record import Site
from ..verification.run import matches
from .baseline import file_within
from .config import Config, Waiver

_MAX_NAMED = 3


class Cover(NamedTuple):
    reasons: dict[Site, str]
    # Of waivers that match a rule and yet do not cover it.
    refusals: list[str]
    idle: list[str]

    def applied(self, site: Site) -> Site:
        return site._replace(waiver=self.reasons[site]) if site in self.reasons else site


def cover(config: Config, sites: Collection[Site]) -> Cover:
    """`sites` must be all the project's, since a waiver that fits two of them covers neither."""
    found = Cover({}, [], [])
    # Two rules that nothing tells apart take two waivers.
    written = Counter(waiver._replace(reason="") for waiver in config.waivers)
    for waiver in config.waivers:
        fitting = [site for site in sites if _fits(waiver, site)]
        name = f"the waiver for {waiver.rule or waiver.fingerprint}"
        if not fitting:
            found.idle.append(f"{name} matches no rule")
        elif by_line := [site for site in fitting if _goes_by_line(waiver, site)]:
            pins = [f'fingerprint = "{site.fingerprint}"' for site in by_line]
            found.refusals.append(
                f"{name} covers nothing, since a line passes to other rules: for the one that is there now,"
                f" replace `rule` with {_some(pins)}"
            )
        elif len(fitting) > written[waiver._replace(reason="")] and not _is_glob(waiver):
            places = [f"{s.id} in {file_within(config.root, s.file)}" for s in fitting]
            found.refusals.append(
                f"{name} covers nothing, since it fits {len(fitting)} rules: say with `file`, `rule` or"
                f" `fingerprint` whether it is {_some(places)}"
            )
        else:
            for site in fitting:
                found.reasons.setdefault(site, waiver.reason if site.waiver is None else site.waiver)
    return found


def _fits(waiver: Waiver, site: Site) -> bool:
    return (
        (not waiver.fingerprint or waiver.fingerprint in (site.fingerprint, site.former))
        and (not waiver.rule or matches(site.id, waiver.rule))
        and (not waiver.file or waiver.file.resolve() == Path(site.file).resolve())
    )


def _is_glob(waiver: Waiver) -> bool:
    return bool(re.search(r"[*?[]", waiver.rule or ""))


def _goes_by_line(waiver: Waiver, site: Site) -> bool:
    """Whether only its line makes an imported rule fit."""
    if waiver.fingerprint or not waiver.rule or site.name:
        return False
    return not matches(re.sub(r":\d+(#\d+$)?", ":", site.id), waiver.rule)


def _some(choices: list[str]) -> str:
    return " or ".join(choices[:_MAX_NAMED]) + " or another" * (len(choices) > _MAX_NAMED)
