import os
import signal

import click

from gatewright.cli.common import project_option
from gatewright.orchestration.server import running_server
from gatewright.project import Project


@click.command()
@click.option("--port", type=int, default=4200, show_default=True, help="Of the Prefect server, if one is started.")
@project_option
def serve(port: int, project_folder: str) -> None:
    """Run the schedules and triggers of gatewright.yaml. If no Prefect server is configured, start one on loopback."""
    project = Project(project_folder)
    os.chdir(project.root)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with running_server(project.local, port) as url:
        # Prefect reads the server's address when it is imported.
        import prefect

        from gatewright.flows.deployments import deployments

        served = deployments(project)
        click.echo(f"Serving {', '.join(deployment.name for deployment in served)} at {url.removesuffix('/api')}")
        prefect.serve(*served, print_starting_message=False)
