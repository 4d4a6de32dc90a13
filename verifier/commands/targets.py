"""What `--target` takes."""

import click

from verifier.compiler.backend.kernel import TARGETS

TARGET_CHOICE = click.Choice(TARGETS)
