"""The flows as Prefect deployments, from the `schedules` of gatewright.yaml. Importing this module imports Prefect."""

import inspect
from datetime import timedelta
from typing import Any

from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.schedules import Cron, Interval
from prefect.schedules import Schedule as PrefectSchedule
from prefect.types.entrypoint import EntrypointType

from gatewright.errors import InputError, suggest
from gatewright.flows.curate import curate
from gatewright.flows.gate import gate
from gatewright.flows.harvest import harvest
from gatewright.flows.watch import watch
from gatewright.orchestration.flow import Flow
from gatewright.orchestration.reporting import resource_of
from gatewright.project import Project
from gatewright.project.settings import Schedule
from gatewright.runs import JsonObject

SCHEDULED: dict[str, Flow[..., Any]] = {"nightly": gate, "harvest": harvest, "watch": watch}
SIDES_FROM_EVENT = {side: f"{{{{ event.payload.{side} | default('') }}}}" for side in ("candidate", "baseline")}


def deployments(project: Project) -> list[RunnerDeployment]:
    """Deploy the scheduled flows, the gate for when the agent changes, and curate for when rows are waiting."""
    deployed = [
        _deploy(project, name, SCHEDULED[name], schedule.options, schedule=_timing(schedule))
        for name, schedule in project.settings.schedules.items()
    ]
    deployed.append(_deploy(project, "changed", gate, {}, trigger=_trigger(project, "agent.changed", SIDES_FROM_EVENT)))
    if dataset := project.dataset_name:
        trigger = _trigger(project, "rows.waiting", {})
        deployed.append(_deploy(project, "curate", curate, {"dataset": dataset}, trigger=trigger))
    return deployed


def _deploy(
    project: Project,
    name: str,
    flow: Flow[..., Any],
    options: JsonObject,
    schedule: PrefectSchedule | None = None,
    trigger: DeploymentEventTrigger | None = None,
) -> RunnerDeployment:
    known = inspect.signature(flow.fn).parameters
    for option in options.keys() - known.keys():
        raise InputError(f"`{option}` is no option of {flow.name}. {suggest(option, known)}")
    deployment: RunnerDeployment = flow.to_deployment(
        f"{project.name}-{name}",
        parameters={**options, "project": str(project.root)},
        entrypoint_type=EntrypointType.MODULE_PATH,
        tags=["gatewright", f"project:{project.name}"],
        schedule=schedule,
        triggers=[trigger] if trigger else None,
    )
    return deployment


def _timing(schedule: Schedule) -> PrefectSchedule:
    if schedule.cron:
        return Cron(schedule.cron, timezone=schedule.timezone)
    return Interval(timedelta(seconds=schedule.every or 0))


def _trigger(project: Project, event: str, parameters: JsonObject) -> DeploymentEventTrigger:
    return DeploymentEventTrigger(
        expect={f"gatewright.{event}"}, match=resource_of(project.name), parameters=parameters
    )
