"""The gate's step: decide, and store the record."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from gatewright.decisions import signoffs
from gatewright.decisions.decide import make_decision
from gatewright.decisions.record import AgentInfo, DatasetInfo, Decision
from gatewright.orchestration import task
from gatewright.runs import Side, digest
from gatewright.runs.case import EXPECTATIONS
from gatewright.tasks.coverage import coverage
from gatewright.tasks.planning import Plan


@task
def decide(plan: Plan, shards: list[str]) -> Decision:
    trials = plan.archive.trials(shards)
    if plan.judges:
        plan.reasons += plan.judges.distrust()
        plan.notes += plan.judges.notes(trials)
        plan.evaluators |= plan.judges.describe()
    manifest = plan.dataset and plan.dataset.manifest
    decision = make_decision(
        trials,
        plan.contract,
        {side: agent_info(plan, side) for side in plan.sides},
        rerun=plan.in_rounds,
        more_reasons=plan.reasons,
        id=plan.id,
        notes=[*plan.notes, *_unread(plan)],
        dataset=manifest and DatasetInfo(name=manifest.name, version=manifest.version, digest=manifest.digest),
        evaluators=plan.evaluators
        | {
            "checks": plan.contract.evaluators_digest,
            "digest": digest([plan.contract.evaluators_digest, plan.evaluators.get("judges")]),
        },
        coverage_gaps=coverage(plan.dataset, plan.contract, plan.settings.intents).gaps if plan.dataset else [],
        shards=shards,
    )
    decision.signoff = signoffs.answer_to(plan.project.signoffs, decision)
    plan.archive.save(decision)
    for tidy in plan.when_decided:
        tidy()
    plan.archive.expire(plan.settings.retention_days, _pinned(plan))
    return decision


def agent_info(plan: Plan, side: Side) -> AgentInfo:
    if side in plan.recorded:
        return replace(info := plan.recorded[side].info, definition=info.digest)
    agent, root = plan.live[side], plan.project.root
    info = AgentInfo(agent=agent.name, version=agent.version, live=True)
    read = {Path(path): mark for path, mark in (plan.files | agent.files_read()).items() if not mark.startswith("stat")}
    info.files = {path.relative_to(root).as_posix(): mark for path, mark in read.items() if path.is_relative_to(root)}
    if (identity := agent.identity()) is not None:
        info.definition, info.digest = (
            digest([identity, plan.project.settings]),
            digest([identity, sorted(set(read.values()))]),
        )
    return info


def _unread(plan: Plan) -> Iterator[str]:
    """Expectations that would look checked, and are not."""
    contract, cases = plan.contract, plan.cases.values()
    read = {field for clause in contract.clauses for field in clause.scope.case_fields | clause.scope.case_fields_read}
    stated = (name for name in EXPECTATIONS if any(getattr(case, name) is not None for case in cases))
    if unread := [name for name in stated if name not in read]:
        unless = ", unless a `python` check does" if "*" in read else ""
        yield f"No clause reads what the cases expect in {', '.join(unread)}{unless}."
    if lost := {case.clause for case in cases if case.clause} - {clause.id for clause in contract.clauses}:
        yield f"Cases name clauses that the contract lacks, so theirs holds for all: {', '.join(sorted(lost))}."


def _pinned(plan: Plan) -> set[str]:
    """The decisions that the settings name as an agent."""
    named = f"{plan.settings} {plan.project.settings}"
    return {known for known in plan.archive.ids() if known in named} if "decision:" in named else set()
