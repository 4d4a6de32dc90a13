"""Runs the command line in this process, and any program in a process of its own."""

import json
import subprocess
import sysconfig
from pathlib import Path

from click.testing import CliRunner

from ruleproof.commands import main

SCRIPT = Path(sysconfig.get_path("scripts"), "ruleproof")


def ruleproof(*arguments, status=None, command=main, charset="utf-8"):
    """An exception that escapes the command fails the test, and so does any exit code but `status`."""
    result = CliRunner(charset).invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert status in (None, result.exit_code), result.output
    return result


def report(*arguments, status=None):
    return json.loads(ruleproof("verify", "--format", "json", *arguments, status=status).stdout)


def settled_fields(*arguments):
    """The rules of a report, without the diagnosis: its budget is so small that chance can sway it."""
    return [rule | {"diagnosis": None} for rule in report(*arguments)["rules"]]


def run_program(*command, status=0, **options):
    """With `status=None` any exit code will do."""
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 300}
    done = subprocess.run(list(map(str, command)), **defaults | options)
    assert status in (None, done.returncode), f"{done.stdout}\n{done.stderr}"[-6000:]
    return done
