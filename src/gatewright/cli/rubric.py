from pathlib import Path

import click

from gatewright.agents.model import read_tools
from gatewright.cli.common import project_option, reviewer_option
from gatewright.errors import InputError
from gatewright.judges import rubrics
from gatewright.project import Project
from gatewright.scoring.calibration import draft_rubric
from gatewright.store import Store
from gatewright.store.text import read_text


@click.group()
def rubric() -> None:
    """Draft and approve rubrics for judges."""


@rubric.command()
@click.argument("file")
@click.option("--instructions", required=True, metavar="FILE", help="The agent's prompt.")
@click.option("--tools", metavar="FILE", help="Its tool definitions.")
@project_option
def draft(file: str, instructions: str, tools: str | None, project_folder: str) -> None:
    """Have the judge propose a rubric, and write it to FILE."""
    project = Project(project_folder)
    if Path(file).exists():
        raise InputError("It exists already. Name a new file.", file)
    prompt = read_text(project.find(instructions))
    definitions = read_tools(project.find(tools)) if tools else []
    Store.write_file(file, draft_rubric(project, prompt, definitions))
    click.echo(f"Wrote {file}. Read and edit it, then: gatewright rubric approve {file} --reviewer NAME")


@rubric.command()
@click.argument("file")
@reviewer_option
@project_option
def approve(file: str, reviewer: str, project_folder: str) -> None:
    """Approve a rubric as it stands. An edit needs a new approval."""
    approval_file = rubrics.approve(Project(project_folder).find(file), reviewer)
    click.echo(f"Approved. Commit {approval_file} with the rubric.")
