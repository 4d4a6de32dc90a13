"""`ruleproof doctor`."""

import json

import click


@click.command()
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text")
def doctor(output_format: str) -> None:
    """Lists the solvers and toolchains, and the package to install for each one that is missing.

    \b
    Example:
      ruleproof doctor
    """
    from ..support.registry import adapters
    from ..support.toolchains import TOOLCHAINS

    toolchains = [*TOOLCHAINS, *(toolchain for adapter in adapters() for toolchain in adapter.toolchains)]
    findings = [(toolchain, toolchain.find()) for toolchain in toolchains]
    if output_format == "json":
        records = [
            {"name": t.name, "purpose": t.purpose, "package": t.package, "found": found}
            for t, found in findings
        ]
        click.echo(json.dumps({"version": 1, "toolchains": records}, indent=2))
        return
    for toolchain, found in findings:
        status = click.style("found  ", fg="green") if found else click.style("missing", fg="yellow")
        detail = found or f"for {toolchain.purpose}, install {toolchain.package}"
        click.echo(f"{status}  {toolchain.name}: {detail}")
