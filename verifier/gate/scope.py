"""How much of its project a run has read."""

from collections.abc import Sequence
from pathlib import Path

from ..readers.language.files import units
from ..report.record import Site
from ..report.wording import counted
from ..support.files import files_under
from ..verification.reading import read_parts, sites_of
from ..verification.run import Run
from .config import Config


def within(inner: Sequence[Path], outer: Sequence[Path]) -> bool:
    return all(any(path.resolve().is_relative_to(other.resolve()) for other in outer) for path in inner)


def is_whole(run: Run, config: Config) -> bool:
    """Whether the run has read all the rules of the project."""
    return within(config.paths, run.paths) and set(run.reading.exclude) <= set(config.exclude)


def is_part(run: Run, config: Config) -> bool:
    """Whether the run has read only some of the project, and nothing else."""
    return within(run.paths, config.paths) and not is_whole(run, config)


def project_sites(run: Run, config: Config) -> list[Site]:
    """The run's, and those that it has left out."""
    if is_whole(run, config):
        return list(run.sites)
    return list(sites_of([*run.parts, *read_parts(config.paths, config.reading, config.timeout, run.store)]))


def beside_sources(run: Run, config: Config) -> list[str]:
    """A note on the .rules files that `sources` leaves out, and `exclude` does not."""
    if tuple(run.paths) != config.sources or within([config.root], config.sources):
        return []
    files = [file for file in files_under(config.root, config.exclude) if units([file])]
    if not (left := [file for file in files if not within([file], config.sources)]):
        return []
    return [
        f"`sources` leaves out {counted(len(left), '.rules file')}, such as {left[0]}: add or `exclude` them"
    ]
