from pathlib import Path

import click

from gatewright.cli.common import project_option
from gatewright.examples.projects import EXAMPLES, start_project


@click.command()
@click.argument("folder", required=False)
@click.option("--example", type=click.Choice(EXAMPLES), default=EXAMPLES[0], show_default=True)
@click.option("--judge", metavar="MODEL", help="Also score replies with this model, and check their safety.")
@project_option
def init(folder: str | None, example: str, judge: str | None, project_folder: str) -> None:
    """Start a project from an example, with workflows for GitHub Actions and Azure Pipelines."""
    project = start_project(example, Path(folder or project_folder), judge)
    agents = ", ".join(project.settings.agents)
    click.echo(f"Started the {example} project in {project.root}, with the agents {agents}.")
    click.echo(f"Next, in that folder: gatewright {'doctor' if judge else 'gate'}")
