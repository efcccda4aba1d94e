from typing import Any

import click

from gatewright.cli.common import json_option, prefect_option, project_option, show, warn
from gatewright.flows.watch import watch as flow
from gatewright.orchestration import launch
from gatewright.reports.escaping import count

MAX_RATES = 20


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--contract", metavar="FILE")
@project_option
@prefect_option
@json_option
def watch(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score the live traces that are new. Exits 1 if a `block` clause failed."""
    found = launch(flow, paths=list(paths), **options)
    for problem in found.problems:
        warn(problem)
    rates = sorted((row for row in found.rates if row["applied"]), key=lambda row: row["pass_rate"])
    show(
        found,
        as_json,
        f"Scored {count(found.scored, 'run')}: {count(found.violations, 'violation')}, {found.incomplete} incomplete.",
        f"{count(found.waiting, 'trace')} yet to end." * bool(found.waiting),
        *map(_rate, rates[:MAX_RATES]),
        *(f"{'ALERT' if alert.state == 'open' else 'ALL CLEAR'}: {alert.message}" for alert in found.alerts),
        f"{count(found.candidates, 'failure')} kept. Next: gatewright curate DATASET" * bool(found.candidates),
    )
    click.get_current_context().exit(int(found.violations > 0))


def _rate(row: dict[str, Any]) -> str:
    about = "".join(
        f", {name} {row[key]}" for name, key in (("version", "agent_version"), ("intent", "intent")) if row[key]
    )
    return f"  {row['clause']}{about}: {row.get('pass', 0):,} of {row['applied']:,} pass ({row['pass_rate']:.1%})"
