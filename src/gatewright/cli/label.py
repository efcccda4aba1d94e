import click

from gatewright.cli.common import json_option, project_option, reviewer_option, show
from gatewright.decisions.labels import FindingKey, add_label
from gatewright.project import Project
from gatewright.runs import Side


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
    side: Side,
    reviewer: str,
    reason: str | None,
    project_folder: str,
    as_json: bool,
) -> None:
    """Rule on one finding, such as an unclear outcome or a judge's verdict. The finding itself stays as it is."""
    key = FindingKey(clause=clause, side=side, case_id=case, trial=trial)
    work = Project(project_folder).work
    stored = add_label(work, decision, key, passes=ruling == "pass", reviewer=reviewer, reason=reason)
    show(stored, as_json, f"Ruled {ruling} on {clause} for {case}, where the clause found {stored.found}.")
