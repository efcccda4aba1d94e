import json

import click

from gatewright.cli.common import exit_with, json_option, project_option, show
from gatewright.contracts import contract_schema
from gatewright.project import Project
from gatewright.project.inputs import project_contract
from gatewright.reports.escaping import count
from gatewright.scoring.contract_check import check_contract


@click.group()
def contract() -> None:
    """Check a contract, or print its schema."""


@contract.command()
@click.argument("paths", nargs=-1)
@click.option("--contract", "file", metavar="FILE")
@click.option("--decision", metavar="ID", help="Use its trials.  [default: the latest, if no runs are given]")
@project_option
@json_option
def check(paths: tuple[str, ...], file: str | None, decision: str | None, project_folder: str, as_json: bool) -> None:
    """Break passing runs, from PATHS or a decision, to show that each clause can fail. Exits 1 if one cannot."""
    project = Project(project_folder)
    if file is None and paths and paths[0].endswith((".yaml", ".yml")):
        file, paths = paths[0], paths[1:]
    result = check_contract(project, project_contract(project, file), paths, decision)
    show(
        result,
        as_json,
        f"Checked against {count(result.runs, 'run')}.",
        *(f"  fires        {clause}: on {fault}" for clause, fault in result.fired.items()),
        *(f"  judged       {clause}: `gatewright calibrate` tests it" for clause in result.judged),
        *(f"  NEVER FIRED  {clause}" for clause in result.never_fired),
        *(
            f"  UNSEEN TOOL  {clause}: no run or definition has {', '.join(tools)}"
            for clause, tools in result.unseen_tools.items()
        ),
    )
    exit_with(1 if result.never_fired or result.unseen_tools else 0)


@contract.command()
def schema() -> None:
    """Print the JSON Schema of a contract file, for editors."""
    click.echo(json.dumps(contract_schema(), indent=1))
