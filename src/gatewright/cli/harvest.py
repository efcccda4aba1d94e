from typing import Any

import click

from gatewright.cli.common import json_option, prefect_option, project_option, show, warn
from gatewright.flows.harvest import harvest as flow
from gatewright.orchestration import launch
from gatewright.reports.escaping import count


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--limit", type=int, default=200, show_default=True, help="The most rows to keep.")
@click.option("--contract", metavar="FILE", help="Its violations are kept first.")
@click.option("--agent", metavar="NAME")
@click.option("--version", metavar="VERSION", help="The agent's.")
@click.option("--since", metavar="TIME", help="A date, an ISO time, or an age such as 7d.")
@click.option("--until", metavar="TIME")
@click.option("--again", is_flag=True, help="Also consider what an earlier harvest saw.")
@project_option
@prefect_option
@json_option
def harvest(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Pick candidate rows from traces: violations first, small talk dropped, all redacted."""
    found = launch(flow, paths=list(paths), **options)
    for problem in found.problems:
        warn(problem)
    dropped = ", ".join(f"{number:,} {reason.replace('_', ' ')}" for reason, number in found.dropped.items())
    show(
        found,
        as_json,
        f"Read {count(found.read, 'run')}, and kept {found.kept:,}.{f' Dropped: {dropped}.' if dropped else ''}",
        f"{count(found.unreadable, 'line')} could not be read." * bool(found.unreadable),
        "Next: gatewright curate DATASET" * bool(found.kept),
    )
