"""The flows as Prefect deployments, from the `schedules` of gatewright.yaml."""

from datetime import timedelta
from typing import Any

from gatewright.flows.curate import curate
from gatewright.flows.gate import gate
from gatewright.flows.harvest import harvest
from gatewright.flows.watch import watch
from gatewright.orchestration import deployable, resource_of
from gatewright.project import Project, Schedule

SCHEDULED = {"nightly": gate, "harvest": harvest, "watch": watch}


def deployments(project: Project) -> list[Any]:
    """The scheduled flows; the gate when the agent changes; and curate when harvest or watch leaves rows."""
    settings = project.settings
    found = [
        _deploy(project, name, SCHEDULED[name], schedule.options, schedule=_timing(schedule))
        for name, schedule in settings.schedules.items()
    ]
    sides = {side: f"{{{{ event.payload.{side} | default('') }}}}" for side in ("candidate", "baseline")}
    found.append(_deploy(project, "changed", gate, {}, triggers=[_on(project, "agent.changed", sides)]))
    if name := project.dataset_name:
        found.append(_deploy(project, "curate", curate, {"dataset": name}, triggers=[_on(project, "rows.waiting", {})]))
    return found


def _deploy(project: Project, name: str, flow: Any, options: dict[str, Any], **when: Any) -> Any:
    from prefect.types.entrypoint import EntrypointType

    parameters = {**options, "project": str(project.root)}
    return deployable(flow, parameters).to_deployment(
        f"{project.name}-{name}", parameters=parameters, entrypoint_type=EntrypointType.MODULE_PATH, **when
    )


def _timing(schedule: Schedule) -> Any:
    from prefect.schedules import Cron, Interval

    return (
        Cron(schedule.cron, timezone=schedule.timezone)
        if schedule.cron
        else Interval(timedelta(seconds=schedule.every or 0))
    )


def _on(project: Project, event: str, parameters: dict[str, Any]) -> Any:
    from prefect.events import DeploymentEventTrigger

    return DeploymentEventTrigger(
        expect={f"gatewright.{event}"}, match=resource_of(project.name), parameters=parameters
    )
