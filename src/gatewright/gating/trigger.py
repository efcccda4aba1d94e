"""Sends the agent-changed event, if anything that a gate rests on has changed since its last decision."""

import uuid

from gatewright.agents.file_tracker import mark
from gatewright.decisions.record import Decision
from gatewright.gating.plan import GateOptions, make_plan
from gatewright.gating.record import describe_agent
from gatewright.orchestration.server import send_event
from gatewright.project import Project
from gatewright.runs import digest
from gatewright.runs.result import Result


class TriggerResult(Result):
    sent: bool
    changed: list[str]
    since: str | None
    """The id of the decision that the inputs were compared with."""


def trigger(project: Project, candidate: str | None, baseline: str | None, force: bool) -> TriggerResult:
    plan = make_plan(project, GateOptions(candidate, baseline))
    agent = describe_agent(plan, "candidate", {})
    earlier = (plan.archive.read(decision_id) for decision_id in reversed(plan.archive.ids()))
    last = next((decision for decision in earlier if decision.candidate.agent == agent.agent), None)
    inputs = {
        "agent or settings": agent.definition,
        "contract": plan.contract.digest,
        "checks": plan.contract.evaluators_digest,
        "dataset": plan.dataset.manifest.digest if plan.dataset else "",
        **{path: mark(str(project.root / path)) for path in (last.candidate.files if last else ())},
    }
    before = _inputs_of(last) if last else {}
    changed = [name for name, value in inputs.items() if value is None or value != before.get(name)]
    if changed or force:
        # A known change always has the same id, so it starts one gate however often it is sent.
        is_known = agent.definition and not force
        event_id = uuid.UUID(digest([inputs, last and last.id, baseline])[:32]) if is_known else uuid.uuid4()
        sides = {"candidate": plan.settings.candidate, "baseline": plan.settings.baseline or "none"}
        send_event(project.local, project.name, "agent.changed", event_id, sides)
    return TriggerResult(bool(changed) or force, changed, last.id if last else None)


def _inputs_of(decision: Decision) -> dict[str, str | None]:
    return {
        "agent or settings": decision.candidate.definition,
        "contract": decision.contract.digest,
        "checks": decision.evaluators.checks,
        "dataset": decision.dataset.digest if decision.dataset else "",
        **decision.candidate.files,
    }
