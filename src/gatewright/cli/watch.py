import click

from gatewright import api
from gatewright.cli.common import exit_with, json_option, prefect_option, project_option, show, warn
from gatewright.monitoring.results import ClauseRate, WatchResult
from gatewright.reports.escaping import count
from gatewright.reports.summaries import watch_sentence

MAX_RATES = 20


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--contract", metavar="FILE")
@project_option
@prefect_option
@json_option
def watch(paths: tuple[str, ...], contract: str | None, project_folder: str, prefect: bool, as_json: bool) -> None:
    """Score the live traces that are new. Exits 1 if a `block` clause failed."""
    result = api.watch(paths, contract=contract, project=project_folder, prefect=prefect)
    for problem in result.problems:
        warn(problem)
    show(result, as_json, *_result_lines(result))
    exit_with(1 if result.violations else 0)


def _result_lines(result: WatchResult) -> list[str]:
    lines = [watch_sentence(result)]
    if result.waiting:
        lines.append(f"{count(result.waiting, 'trace')} yet to end.")
    worst_first = sorted((rate for rate in result.rates if rate.applied), key=lambda rate: rate.pass_rate or 0)
    lines += [_rate_line(rate) for rate in worst_first[:MAX_RATES]]
    lines += [alert.text for alert in result.alerts]
    if result.candidates:
        lines.append(f"{count(result.candidates, 'failure')} kept. Next: gatewright curate DATASET")
    return lines


def _rate_line(rate: ClauseRate) -> str:
    labels = {"version": rate.agent_version, "intent": rate.intent}
    about = "".join(f", {name} {value}" for name, value in labels.items() if value)
    return f"  {rate.clause}{about}: {rate.passed:,} of {rate.applied:,} pass ({rate.pass_rate:.1%})"
