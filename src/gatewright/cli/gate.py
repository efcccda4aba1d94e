import sys
from contextlib import redirect_stdout
from typing import Any

import click

from gatewright import api
from gatewright.cli.common import exit_with, json_option, prefect_option, print_json, project_option
from gatewright.reports import terminal


@click.command()
@click.option("--candidate", metavar="AGENT", help="The version to judge.")
@click.option("--baseline", metavar="AGENT", help="The version in production; also `git:REF`, or `none`.")
@click.option("--contract", metavar="FILE")
@click.option("--dataset", metavar="NAME[@V]|FILE")
@click.option("--against", metavar="REF", help="Also apply the contract and cases of this git ref.")
@click.option("--out", metavar="DIR", help="Write decision.json, summary.md and junit.xml here.")
@click.option("--html", metavar="FILE", help="Write the report here.")
@click.option("--concurrency", type=int, help="Trials at once.  [default: 16]")
@click.option("--timeout", type=float, help="Seconds for a trial.  [default: 120]")
@click.option("--repeats", type=int, help="First-round trials of each case.  [default: 1]")
@click.option("--shadow", is_flag=True, default=None, help="Record writes without carrying them out.")
@click.option("--fresh", is_flag=True, help="Do not resume an interrupted gate.")
@project_option
@prefect_option
@json_option
def gate(project_folder: str, as_json: bool, **options: Any) -> None:
    """Decide whether a candidate may ship. Exits 0 for PASS, 1 for BLOCK, 3 for REVIEW, 2 if it could not run.

    An AGENT is a name from gatewright.yaml, a path to recorded runs, python:FILE:FUNCTION, a URL,
    foundry:NAME:VERSION, or decision:ID for the stored trials of an earlier gate.
    """
    with redirect_stdout(sys.stderr):  # An agent may print.
        decision = api.gate(project=project_folder, **options)
    if as_json:
        print_json(decision)
    else:
        click.echo(terminal.render(decision))
    exit_with(decision.exit_code)
