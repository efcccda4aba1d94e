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
def trigger(candidate: str | None, baseline: str | None, force: bool, project: str, as_json: bool) -> None:
    """Send the agent-changed event to `serve`, unless all is as it was at the candidate's last decision."""
    found = send_if_changed(Project(project), candidate, baseline, force)
    why = f"Changed: {', '.join(found.changed) or 'nothing'}." if found.since else "It has no decision yet."
    show(
        found, as_json, f"Sent the event. {why}" if found.sent else f"Nothing has changed since decision {found.since}."
    )
