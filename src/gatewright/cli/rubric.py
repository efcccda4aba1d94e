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
def draft(file: str, instructions: str, tools: str | None, project: str) -> None:
    """Have the judge propose a rubric, and write it to FILE."""
    opened = Project(project)
    if Path(file).exists():
        raise InputError("It exists already. Name a new file.", file)
    Store.write_file(
        file,
        draft_rubric(opened, read_text(opened.find(instructions)), read_tools(opened.find(tools)) if tools else []),
    )
    click.echo(f"Wrote {file}. Read and edit it, then: gatewright rubric approve {file} --reviewer NAME")


@rubric.command()
@click.argument("file")
@reviewer_option
@project_option
def approve(file: str, reviewer: str, project: str) -> None:
    """Approve a rubric as it stands. An edit needs a new approval."""
    click.echo(f"Approved. Commit {rubrics.approve(Project(project).find(file), reviewer)} with the rubric.")
