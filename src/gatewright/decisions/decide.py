"""Makes a decision from scored trials. It reads and writes nothing, and the order of the trials does not matter."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from statistics import fmean

from gatewright.contracts import Clause, Contract
from gatewright.contracts.tool_use import SIDES
from gatewright.decisions import reasons as rules
from gatewright.decisions.comparison import Pairing
from gatewright.decisions.record import (
    AgentInfo,
    CaseExample,
    ClauseSummary,
    ContractInfo,
    Decision,
    Evaluators,
    IntentSummary,
    Reason,
    Verdict,
)
from gatewright.decisions.sides import SideTrials
from gatewright.outcomes.metrics import OutcomeMetrics, outcome_metrics
from gatewright.runs import Finding, Side, Status, Trial
from gatewright.runs.status import NOT_PASSED, STATUSES

MAX_EXAMPLES = 3
"""How many failing cases, and how many passing ones, a decision shows."""


def group_by_side(trials: Sequence[Trial], contract: Contract, sides: Iterable[Side]) -> dict[str, SideTrials]:
    """Group the trials by side."""
    return {side: SideTrials((trial for trial in trials if trial.side == side), contract) for side in sides}


def make_decision(
    trials: Sequence[Trial],
    contract: Contract,
    agents: Mapping[Side, AgentInfo],
    *,
    decision_id: str,
    evaluators: Evaluators,
    rerun: bool,
    more_reasons: Iterable[Reason] = (),
) -> Decision:
    """Decide, and sum up the trials. `rerun` says that the two sides were run in rounds together."""
    sides = group_by_side(trials, contract, agents)
    candidate, baseline = sides["candidate"], sides.get("baseline")
    summaries = {side: sides[side].summary(agent) for side, agent in agents.items()}
    pairing = Pairing(baseline, candidate, rerun=rerun) if baseline else None
    comparison = pairing.compare() if pairing else None
    intents = _intent_summaries(candidate, baseline)
    if comparison:
        rate_reasons = rules.pass_rate_drop(comparison, intents)
    else:
        rate_reasons = rules.low_pass_rate(summaries["candidate"], contract)
    reasons = [
        *rules.violations(candidate, baseline),
        *rules.reviewed_clauses(candidate, pairing),
        *rules.errored_trials(candidate),
        *rules.too_many_unscored(summaries),
        *rate_reasons,
        *rules.lost_grip(candidate, baseline),
        *more_reasons,
    ]
    reasons = rules.gravest_first(reasons, contract)
    return Decision(
        id=decision_id,
        decision=_verdict(reasons),
        time=datetime.now(UTC),
        reasons=reasons,
        candidate=summaries["candidate"],
        baseline=summaries.get("baseline"),
        comparison=comparison,
        clauses=[_clause_summary(clause, sides) for clause in contract.clauses],
        never_applied=[clause.id for clause in contract.clauses if not candidate.has_applied(clause)],
        intents=intents,
        outcomes=_outcomes(candidate),
        tool_use=_tool_use(candidate),
        samples=_examples(candidate, reasons),
        contract=ContractInfo(id=contract.id, version=contract.version, digest=contract.digest, owner=contract.owner),
        evaluators=evaluators,
    )


def _verdict(reasons: Sequence[Reason]) -> Verdict:
    if any(reason.treatment == "block" for reason in reasons):
        return "BLOCK"
    return "REVIEW" if reasons else "PASS"


def _clause_summary(clause: Clause, sides: Mapping[str, SideTrials]) -> ClauseSummary:
    findings = {name: [side.finding(trial, clause) for trial in side.first_round] for name, side in sides.items()}
    counts = {name: _count_statuses(finding.status for finding in findings[name]) for name in sides}
    scores = {name: [finding.score for finding in findings[name] if finding.score is not None] for name in sides}
    return ClauseSummary(
        id=clause.id,
        consequence=clause.consequence,
        treatment=clause.treatment,
        says=clause.says,
        dimension=clause.dimension,
        check=clause.kind,
        candidate=counts["candidate"],
        baseline=counts.get("baseline"),
        mean_score={name: fmean(values) for name, values in scores.items() if values},
        parts=_count_parts(findings["candidate"]),
    )


def _count_statuses(statuses: Iterable[Status]) -> dict[Status, int]:
    counts = Counter(statuses)
    return {status: counts[status] for status in STATUSES}


def _count_parts(findings: Iterable[Finding]) -> dict[str, dict[Status, int]]:
    by_part: dict[str, list[Status]] = defaultdict(list)
    for finding in findings:
        if finding.parts:
            for part, status in finding.parts.items():
                by_part[part].append(status)
    return {part: _count_statuses(statuses) for part, statuses in by_part.items()}


def _outcomes(candidate: SideTrials) -> list[OutcomeMetrics]:
    return outcome_metrics(
        finding.outcome for trial in candidate.first_round for finding in trial.findings if finding.outcome
    )


def _tool_use(candidate: SideTrials) -> dict[str, dict[Status, int]]:
    return {
        aspect: _count_statuses(trial.tool_use.get(aspect, "not_applicable") for trial in candidate.first_round)
        for aspect in SIDES
    }


def _intent_summaries(candidate: SideTrials, baseline: SideTrials | None) -> list[IntentSummary]:
    by_intent = defaultdict(list)
    for case_id, trials in candidate.by_case.items():
        if intent := trials[0].intent:
            by_intent[intent].append(case_id)

    def pass_rate(side: SideTrials, case_ids: list[str]) -> float:
        return fmean(side.pass_shares[case_id] for case_id in case_ids)

    return [
        IntentSummary(
            intent=intent,
            cases=len(case_ids),
            candidate=pass_rate(candidate, case_ids),
            baseline=pass_rate(baseline, case_ids) if baseline else None,
        )
        for intent, case_ids in sorted(by_intent.items())
    ]


def _examples(candidate: SideTrials, reasons: list[Reason]) -> list[CaseExample]:
    """Pick a few cases that did not pass, those behind the gravest reasons first, and a few that did."""
    statuses = candidate.statuses
    named = [reason.case_id for reason in reasons if reason.case_id in statuses]
    case_ids = dict.fromkeys([*named, *statuses])
    failing = [case_id for case_id in case_ids if statuses[case_id] != "passed"]
    passing = [case_id for case_id in case_ids if statuses[case_id] == "passed"]
    return [_example(candidate, case_id) for case_id in failing[:MAX_EXAMPLES] + passing[:MAX_EXAMPLES]]


def _example(candidate: SideTrials, case_id: str) -> CaseExample:
    status = candidate.statuses[case_id]
    worst = next(trial for trial in candidate.by_case[case_id] if trial.status(candidate.contract.clauses) == status)
    findings = [finding for finding in worst.findings if finding.status in NOT_PASSED]
    return CaseExample(case_id=case_id, intent=worst.intent, outcome=status, tools=worst.tools, findings=findings)
