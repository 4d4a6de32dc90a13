"""What `--target` takes."""

import click

from ..compiler.backend.kernel import TARGETS

TARGET_CHOICE = click.Choice(TARGETS)
