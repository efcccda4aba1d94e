import json

import click

from gatewright.cli.common import json_option, project_option, show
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
def check(paths: tuple[str, ...], file: str | None, decision: str | None, project: str, as_json: bool) -> None:
    """Break passing runs, from PATHS or a decision, to show that each clause can fail. Exits 1 if one cannot."""
    opened = Project(project)
    if file is None and paths and paths[0].endswith((".yaml", ".yml")):
        file, paths = paths[0], paths[1:]
    found = check_contract(opened, project_contract(opened, file), paths, decision)
    show(
        found,
        as_json,
        f"Checked against {count(found.runs, 'run')}.",
        *(f"  fires        {clause}: on {fault}" for clause, fault in found.fired.items()),
        *(f"  judged       {clause}: `gatewright calibrate` tests it" for clause in found.judged),
        *(f"  NEVER FIRED  {clause}" for clause in found.never_fired),
        *(
            f"  UNSEEN TOOL  {clause}: no run or definition has {', '.join(tools)}"
            for clause, tools in found.unseen_tools.items()
        ),
    )
    click.get_current_context().exit(int(bool(found.never_fired or found.unseen_tools)))


@contract.command()
def schema() -> None:
    """Print the JSON Schema of a contract file, for editors."""
    click.echo(json.dumps(contract_schema(), indent=1))
