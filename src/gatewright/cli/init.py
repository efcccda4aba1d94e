from pathlib import Path

import click

from gatewright.cli.common import project_option
from gatewright.examples.projects import EXAMPLES, start_project


@click.command()
@click.argument("folder", required=False)
@click.option("--example", type=click.Choice(EXAMPLES), default=EXAMPLES[0], show_default=True)
@click.option("--judge", metavar="MODEL", help="Also score replies with this model, and check their safety.")
@project_option
def init(folder: str | None, example: str, judge: str | None, project: str) -> None:
    """Start a project from an example, with workflows for GitHub Actions and Azure Pipelines."""
    started = start_project(example, Path(folder or project), judge)
    click.echo(
        f"Started the {example} project in {started.root}, with the agents {', '.join(started.settings.agents)}."
    )
    click.echo(f"Next, in that folder: gatewright {'doctor' if judge else 'gate'}")
