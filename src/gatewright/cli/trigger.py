import click

from gatewright.cli.common import json_option, project_option, show
from gatewright.gating.trigger import trigger as send_if_changed
from gatewright.project import Project


@click.command()
@click.option("--candidate", metavar="AGENT")
@click.option("--baseline", metavar="AGENT")
@click.option("--force", is_flag=True, help="Send it even if nothing has changed.")
@project_option
@json_option
def trigger(candidate: str | None, baseline: str | None, force: bool, project_folder: str, as_json: bool) -> None:
    """Send the agent-changed event to `serve`, unless all is as it was at the candidate's last decision."""
    result = send_if_changed(Project(project_folder), candidate, baseline, force)
    if not result.sent:
        message = f"Nothing has changed since decision {result.since}."
    elif result.since:
        message = f"Sent the event. Changed: {', '.join(result.changed) or 'nothing'}."
    else:
        message = "Sent the event. It has no decision yet."
    show(result, as_json, message)
