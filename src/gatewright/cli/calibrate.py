import click

from gatewright.cli.common import exit_with, json_option, project_option, show
from gatewright.judges.calibration import Calibration, Rate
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
    project_folder: str,
    as_json: bool,
) -> None:
    """Compare a judge with reviewed labels: recorded runs with a `label`, or else those given on the review page.

    Exits 3 if the judge is not to be trusted.
    """
    project = Project(project_folder)
    path = project.find(labels) if labels else None
    if path and not (judge_column or clause):
        judge_column = calibration.judge_column(path)
    if path and judge_column:
        result = calibration.compare_columns(
            path, judge_column=judge_column, label_column=label_column, threshold=threshold
        )
    else:
        result = calibration.compare_clause(
            project, project_contract(project, contract), clause_id=clause, path=path, label_column=label_column
        )
    lines = _result_lines(result)
    if result.clause:
        lines.append(f"Stored in {project.calibrations.root}. Commit it.")
    show(result, as_json, *lines)
    exit_with(3 if result.fault else 0)


def _result_lines(result: Calibration) -> list[str]:
    lines = [
        f"Agreement     {_rate(result.agreement)}",
        f"Kappa         {_kappa(result)}",
        f"False passes  {_rate(result.false_passes)}",
        f"False fails   {_rate(result.false_fails)}",
    ]
    if result.pearson is not None:
        lines.append(f"Pearson       {result.pearson:.3f}")
    if result.unanswered:
        lines.append(f"No verdict on {result.unanswered} runs.")
    if result.disagreements:
        lines.append(f"Disagrees on  {', '.join(result.disagreements[:MAX_SHOWN])}")
    lines.append(result.fault or "The judge agrees well enough with the labels.")
    return lines


def _kappa(result: Calibration) -> str:
    if result.kappa is None or result.kappa_interval is None:
        return "undefined"
    low, high = result.kappa_interval
    return f"{result.kappa:.3f} (95%: {low:.3f} to {high:.3f})"


def _rate(rate: Rate) -> str:
    if rate.interval is None:
        return "0 of 0"
    low, high = rate.interval
    return f"{rate.value:.3f} ({rate.count} of {rate.of}; 95%: {low:.3f} to {high:.3f})"
