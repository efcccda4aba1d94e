from typing import Any

import click

from gatewright import api
from gatewright.cli.common import json_option, prefect_option, project_option, show, warn
from gatewright.monitoring.results import ClauseRate
from gatewright.reports.escaping import count
from gatewright.reports.summaries import watch_sentence

MAX_RATES = 20


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--contract", metavar="FILE")
@project_option
@prefect_option
@json_option
def watch(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score the live traces that are new. Exits 1 if a `block` clause failed."""
    found = api.watch(paths, **options)
    for problem in found.problems:
        warn(problem)
    rates = sorted((row for row in found.rates if row.applied), key=lambda row: row.pass_rate or 0)
    show(
        found,
        as_json,
        watch_sentence(found),
        f"{count(found.waiting, 'trace')} yet to end." * bool(found.waiting),
        *map(_rate, rates[:MAX_RATES]),
        *(alert.text for alert in found.alerts),
        f"{count(found.candidates, 'failure')} kept. Next: gatewright curate DATASET" * bool(found.candidates),
    )
    click.get_current_context().exit(int(found.violations > 0))


def _rate(rate: ClauseRate) -> str:
    labels = {"version": rate.agent_version, "intent": rate.intent}
    about = "".join(f", {name} {value}" for name, value in labels.items() if value)
    return f"  {rate.clause}{about}: {rate.passed:,} of {rate.applied:,} pass ({rate.pass_rate:.1%})"
