import getpass
import logging
import sys

import click
from werkzeug.serving import make_server

from gatewright.cli.common import project_option
from gatewright.project import Project
from gatewright.web.app import make_app


@click.command()
@click.argument("dataset")
@click.option("--reviewer", metavar="NAME", default=getpass.getuser, help="[default: your login name]")
@click.option("--port", type=int, default=0, help="[default: any free one]")
@click.option("--open/--no-open", "open_browser", default=lambda: sys.stdout.isatty(), help="Open it in the browser.")
@project_option
def review(dataset: str, reviewer: str, port: int, open_browser: bool, project_folder: str) -> None:
    """Open the curator's page, on this machine alone."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", port, make_app(Project(project_folder), dataset, reviewer), threaded=True)
    address = f"http://127.0.0.1:{server.port}/"
    click.echo(f"Reviewing {dataset} as {reviewer} at {address}  (Ctrl-C stops it)")
    if open_browser:
        click.launch(address)
    server.serve_forever()
