import click

from gatewright.cli.common import json_option, project_option, reviewer_option, show
from gatewright.decisions.archive import Archive
from gatewright.decisions.labels import add_label
from gatewright.project import Project


@click.command()
@click.argument("case")
@click.argument("clause")
@click.argument("ruling", type=click.Choice(["pass", "fail"]))
@click.option("--decision", metavar="ID", help="[default: the latest]")
@click.option("--trial", type=int, default=0)
@click.option("--side", type=click.Choice(["candidate", "baseline"]), default="candidate")
@reviewer_option
@click.option("--reason", metavar="TEXT")
@project_option
@json_option
def label(
    case: str,
    clause: str,
    ruling: str,
    decision: str | None,
    trial: int,
    side: str,
    reviewer: str,
    reason: str | None,
    project: str,
    as_json: bool,
) -> None:
    """Rule on one finding, such as an unclear outcome or a judge's verdict. The finding itself stays as it is."""
    work = Project(project).work
    record, archive = Archive(work).find(decision)
    stored = add_label(work, archive, record, (clause, side, case, trial), ruling == "pass", reviewer, reason)
    show(stored, as_json, f"Ruled {ruling} on {clause} for {case}, where the clause found {stored.found}.")
