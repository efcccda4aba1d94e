"""Sends the agent-changed event, if anything that a gate rests on has changed since its last decision."""

import os
import uuid
from datetime import UTC, datetime

from gatewright.agents.file_tracker import mark
from gatewright.decisions.record import Decision
from gatewright.errors import SetupError
from gatewright.orchestration import resource_of
from gatewright.runs import digest
from gatewright.runs.result import Result
from gatewright.tasks.deciding import agent_info
from gatewright.tasks.planning import Plan, prepare
from gatewright.tasks.server import use_running_server


class Triggered(Result):
    sent: bool
    changed: list[str]
    since: str | None
    """The decision that was compared with."""


def trigger(project: str, candidate: str | None, baseline: str | None, force: bool) -> Triggered:
    plan = prepare(project, {"candidate": candidate, "baseline": baseline})
    info = agent_info(plan, "candidate")
    earlier = (plan.archive.read(decision_id) for decision_id in reversed(plan.archive.ids()))
    last = next((decision for decision in earlier if decision.candidate.agent == info.agent), None)
    now = {
        "agent or settings": info.definition,
        "contract": plan.contract.digest,
        "checks": plan.contract.evaluators_digest,
    }
    now |= {"dataset": plan.dataset.manifest.digest if plan.dataset else ""}
    now |= {path: mark(str(plan.project.root / path)) for path in (last.candidate.files if last else ())}
    before = _inputs(last) if last else {}
    changed = [name for name, value in now.items() if value is None or value != before.get(name)]
    if changed or force:
        is_known = info.definition and not force  # The same change then starts one gate, however often it is sent.
        _send(plan, digest([now, last and last.id, baseline]) if is_known else os.urandom(16).hex())
    return Triggered(bool(changed) or force, changed, last.id if last else None)


def _inputs(decision: Decision) -> dict[str, str | None]:
    known = {"agent or settings": decision.candidate.definition, "contract": decision.contract.digest}
    dataset = decision.dataset.digest if decision.dataset else ""
    return known | {"checks": decision.evaluators["checks"], "dataset": dataset} | decision.candidate.files


def _send(plan: Plan, key: str) -> None:
    url = use_running_server(plan.project)
    from prefect.client.orchestration import get_client

    event = {
        "id": str(uuid.UUID(key[:32])),
        "event": "gatewright.agent.changed",
        "resource": resource_of(plan.project.name),
        "payload": {"candidate": plan.settings.candidate, "baseline": plan.settings.baseline or "none"},
    }
    try:
        with get_client(sync_client=True) as client:
            client.request("POST", "/events", json=[event | {"occurred": datetime.now(UTC).isoformat()}])
    except Exception as error:
        raise SetupError(
            f"The Prefect server at {url} did not take the event ({type(error).__name__}). Is it running?"
        ) from None
