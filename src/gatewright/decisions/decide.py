"""Trials in, decision out. It is pure: the order of the trials does not matter."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from statistics import fmean

from gatewright.contracts import Clause, Contract
from gatewright.contracts.tool_use import SIDES
from gatewright.decisions import reasons as why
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
from gatewright.outcomes.metrics import outcome_metrics
from gatewright.runs import Side, Status, Trial
from gatewright.runs.status import NOT_PASSED, STATUSES

SAMPLES = 3


def split(trials: Sequence[Trial], contract: Contract, sides: Iterable[Side]) -> dict[str, SideTrials]:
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
    sides = split(trials, contract, agents)
    candidate, baseline = sides["candidate"], sides.get("baseline")
    summaries = {str(name): sides[name].summary(info) for name, info in agents.items()}
    pairing = Pairing(baseline, candidate, rerun=rerun) if baseline else None
    comparison = pairing.compare() if pairing else None
    intents = _intents(candidate, baseline)
    found = [
        *why.violations(candidate, baseline),
        *why.reviewed_clauses(candidate, pairing),
        *why.unscored(candidate, summaries),
        *(why.drop(comparison, intents) if comparison else why.floor(summaries["candidate"], contract)),
        *why.lost_grip(candidate, baseline),
        *more_reasons,
    ]
    reasons = why.gravest_first(found, contract)
    verdict: Verdict = "PASS" if not reasons else "BLOCK" if reasons[0].treatment == "block" else "REVIEW"
    return Decision(
        decision=verdict,
        time=datetime.now(UTC),
        reasons=reasons,
        candidate=summaries["candidate"],
        baseline=summaries.get("baseline"),
        comparison=comparison,
        clauses=[_clause(clause, index, sides) for index, clause in enumerate(contract.clauses)],
        never_applied=[clause.id for index, clause in enumerate(contract.clauses) if not why.applied(candidate, index)],
        intents=intents,
        outcomes=outcome_metrics(f.outcome for trial in candidate.first for f in trial.findings if f.outcome),
        tool_use={side: _counts(t.tool_use.get(side, "not_applicable") for t in candidate.first) for side in SIDES},
        samples=_samples(candidate, reasons),
        contract=ContractInfo(id=contract.id, version=contract.version, digest=contract.digest, owner=contract.owner),
        id=decision_id,
        evaluators=evaluators,
    )


def _clause(clause: Clause, index: int, sides: Mapping[str, SideTrials]) -> ClauseSummary:
    findings = {name: [trial.findings[index] for trial in side.first] for name, side in sides.items()}
    scores = {name: [f.score for f in found if f.score is not None] for name, found in findings.items()}
    parts: dict[str, list[Status]] = defaultdict(list)
    for finding in findings["candidate"]:
        for part, status in finding.parts.items() if finding.parts else ():
            parts[part].append(status)
    return ClauseSummary(
        id=clause.id,
        consequence=clause.consequence,
        treatment=clause.treatment,
        says=clause.says,
        dimension=clause.dimension,
        check=clause.kind,
        candidate=_counts(finding.status for finding in findings["candidate"]),
        baseline=_counts(finding.status for finding in findings["baseline"]) if "baseline" in sides else None,
        mean_score={name: fmean(values) for name, values in scores.items() if values},
        parts={part: _counts(statuses) for part, statuses in parts.items()},
    )


def _counts(statuses: Iterable[Status]) -> dict[Status, int]:
    counts = Counter(statuses)
    return {status: counts[status] for status in STATUSES}


def _intents(candidate: SideTrials, baseline: SideTrials | None) -> list[IntentSummary]:
    groups = defaultdict(list)
    for case, trials in candidate.by_case.items():
        if trials[0].intent:
            groups[trials[0].intent].append(case)

    def rate(side: SideTrials, cases: list[str]) -> float:
        return fmean(side.shares[case] for case in cases)

    return [
        IntentSummary(intent, len(cases), rate(candidate, cases), rate(baseline, cases) if baseline else None)
        for intent, cases in sorted(groups.items())
    ]


def _samples(candidate: SideTrials, reasons: list[Reason]) -> list[CaseExample]:
    """A few cases that did not pass, those behind the gravest reasons first, and a few that did."""
    ordered = dict.fromkeys([*(reason.case_id for reason in reasons), *candidate.statuses])
    cases = [case for case in ordered if case in candidate.statuses]
    failing = [case for case in cases if candidate.statuses[case] != "passed"]
    passing = [case for case in cases if candidate.statuses[case] == "passed"]
    samples = []
    for case in [*failing[:SAMPLES], *passing[:SAMPLES]]:
        worst = candidate.statuses[case]
        trial = next(trial for trial in candidate.by_case[case] if trial.status(candidate.contract.clauses) == worst)
        findings = [finding for finding in trial.findings if finding.status in NOT_PASSED]
        samples.append(CaseExample(case, trial.intent, worst, trial.tools, findings))
    return samples
