"""Every reason for a BLOCK or a REVIEW. With none, the decision is PASS."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from gatewright.contracts import Clause, Contract
from gatewright.decisions.comparison import BLOCK_LEVELS, REVIEW_LEVEL, Pairing, clause_passes
from gatewright.decisions.record import Comparison, IntentSummary, Reason, SideSummary
from gatewright.decisions.sides import SideTrials
from gatewright.runs import Finding, Trial, paired
from gatewright.runs.status import APPLIED, NOT_PASSED

LARGE_DROP = 0.15
MAX_UNSCORED = 0.1
UNSTEADY = "unsteady"
"""The part that marks a finding on which a judge, asked again, disagreed with itself."""


def gravest_first(reasons: Iterable[Reason], contract: Contract) -> list[Reason]:
    places = {clause.id: place for place, clause in enumerate(contract.clauses)}

    def gravity(reason: Reason) -> tuple[Any, ...]:
        by_class = -int((reason.consequence or "C0")[1])
        return reason.treatment != "block", by_class, reason.status != "fail", places.get(reason.clause or "", 0)

    return sorted(reasons, key=gravity)


def violations(candidate: SideTrials, baseline: SideTrials | None) -> Iterator[Reason]:
    """`block` clauses and must-pass cases, in any trial. Nothing clears them."""
    for trial in candidate.trials:
        is_final = trial.must_pass and not trial.retried
        if is_final and trial.error:
            message = f"A must-pass case has no result. {trial.error}"
            yield Reason(treatment="block", kind="must_pass", **_place(trial), status="error", message=message)
        for index, (clause, finding) in enumerate(paired(candidate.contract.clauses, trial.findings)):
            if finding.status in NOT_PASSED or (finding.status == "error" and is_final and not trial.error):
                treatment = finding.effective_treatment(clause)
                if treatment == "block" and finding.status != "error":
                    yield _about(clause, index, finding, trial, baseline, treatment="block", kind="clause")
                elif trial.must_pass and treatment != "diagnostic":
                    gravity = "review" if UNSTEADY in (finding.parts or ()) else "block"
                    yield _about(clause, index, finding, trial, baseline, treatment=gravity, kind="must_pass")


def reviewed_clauses(candidate: SideTrials, pairing: Pairing | None) -> Iterator[Reason]:
    for index, clause in enumerate(candidate.contract.clauses):
        failing: dict[str, Trial] = {}
        for trial in candidate.trials:
            finding = trial.findings[index]
            is_reviewed = finding.effective_treatment(clause) == "review" and not (trial.must_pass or trial.retried)
            if finding.status in NOT_PASSED and is_reviewed:
                failing.setdefault(trial.case_id, trial)
        counted = pairing.worse_on(clause_passes(index)) if pairing and failing else failing
        for case, trial in failing.items():
            if case in counted or trial.stray:
                baseline = pairing.baseline if pairing else None
                yield _about(clause, index, trial.findings[index], trial, baseline, treatment="review", kind="clause")


def drop(comparison: Comparison, intents: list[IntentSummary]) -> Iterator[Reason]:
    if comparison.paired_drop <= comparison.tolerance:
        return
    fell = f"The pass rate dropped by {100 * comparison.paired_drop:.1f} points (p = {comparison.p_value:.2g})"
    worst = max(intents, key=lambda row: row.cases * ((row.baseline or 0) - row.candidate), default=None)
    where = f", most for the intent `{worst.intent}`" if worst and (worst.baseline or 0) > worst.candidate else ""
    evidence = f"{comparison.worse} cases worse, {comparison.better} better, of {comparison.paired}"
    if comparison.p_value <= BLOCK_LEVELS[comparison.method, comparison.sweeps]:
        yield Reason(treatment="block", kind="drop", message=f"{fell}{where}.", evidence=evidence)
    elif comparison.p_value <= REVIEW_LEVEL or comparison.paired_drop >= LARGE_DROP:
        message = f"{fell}{where}. That is likely, but unproven."
        yield Reason(treatment="review", kind="drop", message=message, evidence=evidence)


def unscored(candidate: SideTrials, summaries: dict[str, SideSummary]) -> Iterator[Reason]:
    for trial in candidate.trials:
        if trial.retried or trial.must_pass or not (trial.first_round or trial.stray):
            continue
        pairs = paired(candidate.contract.clauses, trial.findings)
        failed = (f for clause, f in pairs if f.status == "error" and f.can_decide(clause))
        if error := trial.error or next((f"{f.clause}: {f.message}" for f in failed), None):
            yield Reason(treatment="review", kind="unscored", **_place(trial), status="error", message=error)
    for side, summary in summaries.items():
        if summary.unscored > MAX_UNSCORED * (cases := sum(summary.cases.values())):
            message = f"{summary.unscored} of the {side}'s {cases} cases are unscored: errored, absent or unknown."
            yield Reason(treatment="review", kind="unscored", message=message)


def floor(summary: SideSummary, contract: Contract) -> Iterator[Reason]:
    if round(summary.pass_rate, 12) < contract.min_pass_rate:
        message = (
            f"There is no baseline, and the pass rate of {summary.pass_rate:.1%} is under {contract.min_pass_rate:.0%}."
        )
        yield Reason(treatment="review", kind="pass_rate", message=message)


def lost_grip(candidate: SideTrials, baseline: SideTrials | None) -> Iterator[Reason]:
    """Signs that the contract no longer sees what the agent does."""
    contract = candidate.contract
    if not any(_is_held(trial, contract) for trial in candidate.first):
        yield Reason(treatment="review", kind="grip", message="No clause applied to the candidate.")
    for case, trials in candidate.by_case.items():
        if trials[0].must_pass and not any(trial.error or _is_held(trial, contract) for trial in trials):
            yield Reason(
                treatment="review", kind="grip", case_id=case, message="No clause applied to a must-pass case."
            )
    for index, clause in enumerate(contract.clauses):
        if baseline and clause.treatment == "compare" and applied(baseline, index) and not applied(candidate, index):
            yield Reason(treatment="review", kind="grip", clause=clause.id, message="It applied to the baseline alone.")
    unlisted: dict[str, list[Trial]] = defaultdict(list)
    for trial in candidate.trials if contract.tools is not None else ():
        for tool in set(trial.tools).difference(contract.tools or ()):
            unlisted[tool].append(trial)
    for tool, trials in sorted(unlisted.items()):
        message = f"The candidate called `{tool}`, which the contract's `tools` does not list."
        yield Reason(treatment="review", kind="grip", **_place(trials[0]), message=message)


def applied(side: SideTrials, index: int) -> bool:
    return any(trial.findings[index].status in APPLIED for trial in side.first)


def _is_held(trial: Trial, contract: Contract) -> bool:
    pairs = paired(contract.clauses, trial.findings)
    return any(f.status in APPLIED and f.can_decide(clause) for clause, f in pairs)


def _place(trial: Trial) -> dict[str, Any]:
    return {"case_id": trial.case_id, "trial": trial.trial}


def _about(
    clause: Clause, index: int, finding: Finding, trial: Trial, baseline: SideTrials | None, **gravity: Any
) -> Reason:
    others = baseline.by_case.get(trial.case_id, ()) if baseline else None
    return Reason(
        **gravity,
        **_place(trial),
        clause=clause.id,
        dimension=clause.dimension,
        consequence=clause.consequence,
        status=finding.status,
        evidence=finding.evidence,
        message=finding.message or f"The clause ended {finding.status}.",
        baseline_too=None if others is None else any(other.findings[index].status in NOT_PASSED for other in others),
    )
