import click

from gatewright.cli.common import json_option, print_json, project_option, warn
from gatewright.project import Project
from gatewright.project.inputs import runs_in
from gatewright.reports.escaping import printable
from gatewright.runs import Run, Usage
from gatewright.runs.json_values import as_text
from gatewright.runs.run import HANDOFF

RUN_FIELDS = (
    "trace_id",
    "case_id",
    "trial",
    "conversation_id",
    "agent_name",
    "agent_version",
    "query",
    "reply",
    "route",
)
CALL_FIELDS = ("name", "args", "result", "ok", "step", "error", "type", "truncated")
CALL_ENDINGS = {True: "ok", False: "failed", None: "no result"}


@click.command()
@click.argument("paths", nargs=-1, required=True)
@project_option
@json_option
def runs(paths: tuple[str, ...], project_folder: str, as_json: bool) -> None:
    """Show how files are read, unredacted. Writes nothing."""
    project = Project(project_folder)
    for run in runs_in(project, map(project.find, paths), warn):
        if as_json:
            print_json(_json_fields(run))
        else:
            click.echo("\n".join(printable(line, 160) for line in _run_lines(run)))


def _json_fields(run: Run) -> dict[str, object]:
    calls = run.calls  # None where the calls were not recorded, which is not the same as no calls.
    return {
        **{name: getattr(run, name) for name in RUN_FIELDS},
        "calls": None if calls is None else [{name: getattr(call, name) for name in CALL_FIELDS} for call in calls],
        "usage": run.usage or Usage(),
        "scores": run.scores,
        "missing": run.missing,
        "unread": run.unread,
        "error": run.error,
    }


def _run_lines(run: Run) -> list[str]:
    lines = [f"trace {run.trace_id}" if run.trace_id else f"case {run.case_id}, trial {run.trial or 0}"]
    for message in run.messages:
        if message.text and message.role != "system":
            lines.append(f"  {message.role}: {message.text}")
        for call in message.calls:
            label = "handoff" if call.type == HANDOFF else f"step {call.step}"
            lines.append(f"  {label} ({CALL_ENDINGS[call.ok]}): {call.name} {as_text(call.args)}")
    facts = {
        "route": run.route,
        "scores": run.scores,
        "not recorded": ", ".join(run.missing),
        "not understood": ", ".join(run.unread),
        "error": run.error,
    }
    return lines + [f"  {name}: {as_text(value)}" for name, value in facts.items() if value]
