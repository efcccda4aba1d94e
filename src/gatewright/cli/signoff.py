import click

from gatewright.cli.common import json_option, print_json, project_option, reviewer_option
from gatewright.decisions.archive import Archive
from gatewright.decisions.signoffs import sign
from gatewright.project import Project


@click.command()
@click.argument("decision", required=False)
@reviewer_option
@click.option("--reason", required=True, metavar="TEXT")
@click.option("--refuse", is_flag=True, help="Answer no.")
@project_option
@json_option
def signoff(decision: str | None, reviewer: str, reason: str, refuse: bool, project_folder: str, as_json: bool) -> None:
    """Record a reviewer's answer to a REVIEW: the latest, or DECISION (an id, or a folder that --out wrote)."""
    project = Project(project_folder)
    record, _ = Archive(project.work).find(decision)
    answer, path = sign(project.signoffs, record, reviewer, reason, approved=not refuse)
    if as_json:
        print_json(answer)
    else:
        click.echo(f"{'Refused' if refuse else 'Approved'} decision {record.id}. Commit {path} to share the answer.")
