import click

from gatewright.cli.common import exit_with, json_option, print_json, project_option
from gatewright.doctor import diagnose
from gatewright.reports.escaping import printable


@click.command()
@project_option
@json_option
def doctor(project_folder: str, as_json: bool) -> None:
    """Check the settings, endpoints, credentials and roles, and say how to mend each. Exits 2 if any is wrong."""
    healthy = True
    for diagnosis in diagnose(project_folder):
        healthy &= diagnosis.ok
        if as_json:
            print_json(diagnosis)
        else:
            click.echo(printable(f"{'ok  ' if diagnosis.ok else 'FIX '} {diagnosis.check}: {diagnosis.message}"))
    exit_with(0 if healthy else 2)
