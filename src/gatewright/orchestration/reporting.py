"""What a run tells Prefect about itself: its name, log lines, events and ending. Without Prefect, nothing is told."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gatewright.errors import without_quotations
from gatewright.runs import JsonObject

if TYPE_CHECKING:
    from prefect.client.schemas.objects import State

tracked: ContextVar[bool] = ContextVar("tracked", default=False)
"""This is true inside a flow that runs through Prefect."""


class RunFailed(Exception):
    """Stands for an error in Prefect, which stores the text of every exception. It holds only a shareable message."""


@dataclass(frozen=True)
class RunSummary:
    """How a flow run ended. It holds counts and Gatewright's own words, and no production text."""

    state: str
    """The name of the final state. Any name but `Failed` is a kind of Completed."""
    message: str
    markdown: str
    """The text of the run's artifact."""


def label_run(flow: str, project: str, subject: str = "", tags: Sequence[str] = ()) -> None:
    """Name the flow run after its project and subject, and add tags to those that it has."""
    if tracked.get():
        from prefect.context import FlowRunContext

        context = FlowRunContext.get()
        assert context and context.flow_run
        run = context.flow_run
        if not (context.flow and context.flow.flow_run_name):  # A name that the user chose stays.
            run.name = f"{flow} {project}: {subject}"[:200] if subject else f"{flow} {project}"
        run.tags = sorted({*run.tags, "gatewright", f"project:{project}", *tags})
        context.client.update_flow_run(run.id, name=run.name, tags=run.tags)


def log_progress(message: str) -> None:
    if tracked.get():
        from prefect import get_run_logger

        get_run_logger().info(without_quotations(message))


def log_problems(problems: Sequence[str]) -> None:
    if tracked.get():
        from prefect import get_run_logger

        for problem in problems:
            get_run_logger().warning(without_quotations(problem))


def announce(event: str, project: str, payload: JsonObject) -> None:
    """Emit the Prefect event `gatewright.EVENT`."""
    if tracked.get():
        from prefect.events import emit_event

        emit_event(f"gatewright.{event}", resource_of(project), payload=payload)


def resource_of(project: str) -> JsonObject:
    """Describe a project as the resource of its events."""
    return {"prefect.resource.id": f"gatewright.project.{project}"}


def final_state(summary: RunSummary, artifact_key: str, result: object) -> "State[object]":
    """Attach the summary to the flow run as an artifact, and make the state in which the run ends."""
    from prefect.artifacts import create_markdown_artifact
    from prefect.states import Completed, Failed

    create_markdown_artifact(summary.markdown, key=artifact_key)
    if summary.state == "Failed":
        return Failed(message=summary.message, data=RunFailed(summary.message))
    return Completed(name=summary.state, message=summary.message, data=result)
