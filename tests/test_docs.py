"""The manual's examples are true, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from ruleproof.commands import main
from ruleproof.support.toolchains import QEMU_XTENSA, XTENSA_GCC
from tests.support.command_line import ruleproof
from tests.support.files import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
# The gate's guide runs in a TVM checkout. tests/gate follows it on a project of our own.
RUNNABLE = [page for page in PAGES if "```console" in page.read_text("utf-8") and page.name != "gate.md"]


def steps(page):
    """In order: ("file", name, text) for a block that starts with its name, and ("run", command, output)."""
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        if kind == "rules" and (named := re.match(r"# (\S+\.rules)\n", block)):
            yield "file", named[1], block
        elif kind == "console":
            for command, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                if "path/to/" not in command:
                    yield "run", command, output


@pytest.mark.slow
@pytest.mark.usefixtures("shared_cache")
@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_the_commands_print_what_the_page_shows(page, tmp_path, monkeypatch, toolchain):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(REPOSITORY / "corpus", "corpus")
    for kind, first, text in steps(page):
        if kind == "file":
            Path(first).write_text(text, "utf-8")
            continue
        for tool in (XTENSA_GCC, QEMU_XTENSA) if "--target xtensa" in first else ():
            toolchain(tool.find(), tool.package)
        program, *arguments = shlex.split(first)
        output = ruleproof(*arguments).output
        assert program == "ruleproof"
        shown = text.strip().replace("\n...", "...").replace("...\n", "...")
        assert doctest.OutputChecker().check_output(shown, output.strip(), doctest.ELLIPSIS), output


@pytest.mark.parametrize("page", [*PAGES, REPOSITORY / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^)\s]+)\)", text)):
        if "://" not in target:
            path = page.parent / target if target else page
            assert path.exists(), target
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("name", main.commands)
def test_every_command_has_an_example(name):
    assert f"ruleproof {name}" in ruleproof(name, "--help").output.partition("Example")[2]
