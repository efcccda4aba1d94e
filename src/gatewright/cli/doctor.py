import click

from gatewright.cli.common import json_option, print_json, project_option
from gatewright.doctor import diagnose
from gatewright.reports.escaping import printable


@click.command()
@project_option
@json_option
def doctor(project: str, as_json: bool) -> None:
    """Check the settings, endpoints, credentials and roles, and say how to mend each. Exits 2 if any is wrong."""
    healthy = True
    for found in diagnose(project):
        healthy &= found.ok
        if as_json:
            print_json(found)
        else:
            click.echo(printable(f"{'ok  ' if found.ok else 'FIX '} {found.check}: {found.message}"))
    click.get_current_context().exit(0 if healthy else 2)
