"""Makes the decision from a gate's steps, and stores its record."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from gatewright.contracts.checks.base import ANY_CASE_FIELD
from gatewright.curation.coverage import coverage_gaps
from gatewright.decisions import signoffs
from gatewright.decisions.decide import make_decision
from gatewright.decisions.record import AgentInfo, DatasetInfo, Decision, Evaluators
from gatewright.gating.plan import GatePlan, Step
from gatewright.runs import Side, digest
from gatewright.runs.case import EXPECTATIONS


def record_decision(plan: GatePlan, steps: Sequence[Step]) -> Decision:
    trials, judges = plan.trials_of(steps), plan.scorer.judges
    files = {path: mark for step in steps for path, mark in step.files.items()}
    decision = make_decision(
        trials,
        plan.contract,
        {side: describe_agent(plan, side, files) for side in plan.sides},
        decision_id=plan.id,
        evaluators=_evaluators(plan),
        rerun=plan.in_rounds,
        more_reasons=[*plan.reasons, *(judges.reasons_to_distrust() if judges else ())],
    )
    decision.shards = [step.shard for step in steps]
    decision.notes = [note for step in steps for note in step.notes]
    decision.notes += [*(judges.notes(trials) if judges else ()), *_unchecked_expectations(plan)]
    if plan.dataset:
        manifest = plan.dataset.manifest
        decision.dataset = DatasetInfo(name=manifest.name, version=manifest.version, digest=manifest.digest)
        decision.coverage_gaps = coverage_gaps(plan.dataset, plan.contract, plan.settings.intents)
    decision.signoff = signoffs.answer_to(plan.project.signoffs, decision)
    plan.archive.save(decision)
    return decision


def describe_agent(plan: GatePlan, side: Side, more_files: Mapping[str, str]) -> AgentInfo:
    """Say which agent a side is, with digests that change when it does. `more_files` are those of its tools."""
    if side in plan.recorded:
        info = plan.recorded[side].info
        return replace(info, definition=info.digest)
    agent, root = plan.live[side], plan.project.root
    marks = {**more_files, **agent.files_read()}
    hashed = {Path(path): mark for path, mark in marks.items() if not mark.startswith("stat")}
    info = AgentInfo(agent=agent.name, version=agent.version, live=True)
    info.files = {path.relative_to(root).as_posix(): mark for path, mark in hashed.items() if path.is_relative_to(root)}
    if (identity := agent.identity()) is not None:
        info.definition = digest([identity, plan.project.settings])
        info.digest = digest([identity, sorted(set(hashed.values()))])
    return info


def _evaluators(plan: GatePlan) -> Evaluators:
    checks, judges = plan.contract.evaluators_digest, plan.scorer.judges
    if judges is None:
        return Evaluators(checks=checks, digest=digest([checks, None]))
    described = judges.describe()
    return Evaluators(judges=described, reports=judges.reports, checks=checks, digest=digest([checks, described]))


def _unchecked_expectations(plan: GatePlan) -> Iterator[str]:
    """Yield a note for each expectation of the cases that would look checked, and is not."""
    contract, cases = plan.contract, plan.cases.values()
    read = {field for clause in contract.clauses for field in clause.scope.case_fields | clause.scope.case_fields_read}
    stated = (name for name in EXPECTATIONS if any(getattr(case, name) is not None for case in cases))
    if unread := [name for name in stated if name not in read]:
        unless = ", unless a `python` check or a plugin does" if ANY_CASE_FIELD in read else ""
        yield f"No clause reads what the cases expect in {', '.join(unread)}{unless}."
    if lost := {case.clause for case in cases if case.clause} - {clause.id for clause in contract.clauses}:
        yield f"Cases name clauses that the contract lacks, so theirs holds for all: {', '.join(sorted(lost))}."
