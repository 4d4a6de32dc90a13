"""Progress on stderr: a live line on a terminal, and now and then a plain one in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from .campaign import Campaign
from .report import headline, status

_LOG_SECONDS = 10


@contextmanager
def progress(campaign: Campaign) -> Iterator[Callable[[], None]]:
    console = Console(stderr=True, soft_wrap=True)
    announced, next_line = 0, _LOG_SECONDS

    def update() -> None:
        nonlocal announced, next_line
        for finding in campaign.findings[announced:]:
            console.print(Text(f"{finding.seconds:.0f} s: found {headline(finding)}"))
        announced = len(campaign.findings)
        line = Text(f"{campaign.seconds:.0f} s: {status(campaign)}")
        if console.is_terminal:
            live.update(line, refresh=True)
        elif campaign.seconds >= next_line:
            console.print(line)
            next_line += _LOG_SECONDS

    console.print(Text(f"fuzzing with --seed {campaign.limits.seed}"))
    # A thread that refreshed the line could hold a lock just when a worker is forked.
    with Live(
        console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
    ) as live:
        yield update
