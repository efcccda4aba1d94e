import click

from gatewright.cli.common import json_option, project_option, show
from gatewright.judges.calibration import Rate
from gatewright.project import Project
from gatewright.project.inputs import project_contract
from gatewright.scoring import calibration

MAX_SHOWN = 10


@click.command()
@click.argument("labels", required=False)
@click.option("--clause", metavar="ID", help="The judged clause, if the contract has several.")
@click.option("--contract", metavar="FILE")
@click.option("--label-column", default="label|human", show_default=True)
@click.option("--judge-column", metavar="NAME", help="Compare the verdicts in this column, and ask no judge.")
@click.option("--threshold", type=float, default=0.5, help="With --judge-column, the least score that passes.")
@project_option
@json_option
def calibrate(
    labels: str | None,
    clause: str | None,
    contract: str | None,
    label_column: str,
    judge_column: str | None,
    threshold: float,
    project: str,
    as_json: bool,
) -> None:
    """Compare a judge with reviewed labels: recorded runs with a `label`, or else those given on the review page.

    Exits 3 if the judge is not to be trusted.
    """
    opened = Project(project)
    path = opened.find(labels) if labels else None
    if path and (column := judge_column or (None if clause else calibration.judge_column(path))):
        found = calibration.compare_columns(path, column, label_column, threshold)
    else:
        found = calibration.compare_clause(opened, project_contract(opened, contract), clause, path, label_column)
    kappa = (
        "undefined"
        if found.kappa is None
        else "{:.3f} (95%: {:.3f} to {:.3f})".format(found.kappa, *found.kappa_interval or ())
    )
    show(
        found,
        as_json,
        f"Agreement     {_rate(found.agreement)}",
        f"Kappa         {kappa}",
        f"False passes  {_rate(found.false_passes)}",
        f"False fails   {_rate(found.false_fails)}",
        f"Pearson       {found.pearson:.3f}" if found.pearson is not None else "",
        f"No verdict on {found.unanswered} runs." * bool(found.unanswered),
        f"Disagrees on  {', '.join(found.disagreements[:MAX_SHOWN])}" * bool(found.disagreements),
        found.fault or "The judge agrees well enough with the labels.",
        f"Stored in {opened.calibrations.root}. Commit it." * bool(found.clause),
    )
    click.get_current_context().exit(3 if found.fault else 0)


def _rate(rate: Rate) -> str:
    if rate.interval is None:
        return "0 of 0"
    return f"{rate.value:.3f} ({rate.count} of {rate.of}; 95%: {rate.interval[0]:.3f} to {rate.interval[1]:.3f})"
