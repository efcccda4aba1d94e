from typing import Any

import click

from gatewright import api
from gatewright.cli.common import json_option, prefect_option, project_option, show, warn
from gatewright.reports.escaping import count
from gatewright.reports.summaries import harvest_sentence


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
def harvest(paths: tuple[str, ...], project_folder: str, as_json: bool, **options: Any) -> None:
    """Pick candidate rows from traces: violations first, small talk dropped, all redacted."""
    result = api.harvest(paths, project=project_folder, **options)
    for problem in result.problems:
        warn(problem)
    lines = [harvest_sentence(result)]
    if result.unreadable:
        lines.append(f"{count(result.unreadable, 'line')} could not be read.")
    if result.kept:
        lines.append("Next: gatewright curate DATASET")
    show(result, as_json, *lines)
