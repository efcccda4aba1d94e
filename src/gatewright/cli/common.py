"""Options and output that commands share."""

from typing import NoReturn

import click
import msgspec

from gatewright.errors import InputError
from gatewright.reports.escaping import printable


def _project_given_earlier() -> str:
    """Return the folder of a `--project` that stands before the command's name, or else the current folder."""
    return click.get_current_context().find_root().params.get("project") or "."


project_option = click.option(
    "--project", "project_folder", metavar="DIR", default=_project_given_earlier, help="The project's folder."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone on standard output.")
prefect_option = click.option("--prefect", is_flag=True, help="Run through Prefect even if no server is configured.")
reviewer_option = click.option("--reviewer", required=True, metavar="NAME", help="Who decides this.")


def print_json(value: object) -> None:
    """Print one line of strict JSON, in UTF-8 whatever the terminal's encoding."""
    click.echo(msgspec.json.encode(value))


def warn(problem: InputError | str) -> None:
    click.echo(f"Warning: {problem}", err=True)


def show(result: object, as_json: bool, *lines: str) -> None:
    """Print the result as JSON, or else the lines that are not empty."""
    if as_json:
        print_json(result)
    else:
        click.echo("\n".join(printable(line, 200) for line in lines if line))


def exit_with(code: int) -> NoReturn:
    click.get_current_context().exit(code)
