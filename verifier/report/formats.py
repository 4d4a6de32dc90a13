"""The formats of a report."""

from importlib import import_module

from .record import Report

# Each module has `render`, and is imported only when it is asked for.
FORMATS = {
    "text": "terminal",
    "json": "as_json",
    "github": "github",
    "markdown": "markdown",
    "sarif": "sarif",
    "junit": "junit",
    "html": "html",
}
WITH_TREES = frozenset({"json", "html"})


def render(report: Report, form: str) -> str:
    return str(import_module(f"ruleproof.report.{FORMATS[form]}").render(report))
