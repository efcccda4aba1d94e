"""Every reason for a BLOCK or a REVIEW. With none, the decision is PASS."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from gatewright.contracts import Clause, Contract
from gatewright.contracts.near_misses import ADVICE, NearMiss, near_misses_of
from gatewright.contracts.tool_names import ToolSet
from gatewright.decisions.comparison import BLOCK_LEVELS, REVIEW_LEVEL, Pairing
from gatewright.decisions.record import Comparison, IntentSummary, Reason, ReasonKind, ReasonTreatment, SideSummary
from gatewright.decisions.sides import SideTrials
from gatewright.runs import Finding, Side, Trial, paired
from gatewright.runs.case import Class
from gatewright.runs.status import APPLIED, NOT_PASSED

LARGE_DROP = 0.15
"""A drop of this size is a reason for REVIEW, however weak the proof."""
MAX_UNSCORED = 0.1
"""The share of either side's cases that may be unscored without a REVIEW."""
UNSTEADY = "unsteady"
"""The part that marks a finding on which a judge, asked again, disagreed with itself."""
CLASSES: tuple[Class, ...] = get_args(Class)


def gravest_first(reasons: Iterable[Reason], contract: Contract) -> list[Reason]:
    """Sort blocks before reviews, then by class, then failures before unknowns, then in the contract's order."""
    order = {clause.id: position for position, clause in enumerate(contract.clauses)}

    def rank(reason: Reason) -> tuple[bool, int, bool, int]:
        return (
            reason.treatment != "block",
            -CLASSES.index(reason.consequence or "C0"),
            reason.status != "fail",
            order.get(reason.clause or "", 0),
        )

    return sorted(reasons, key=rank)


def violations(candidate: SideTrials, baseline: SideTrials | None) -> Iterator[Reason]:
    """Yield a reason for each `block` clause or must-pass case that did not pass, in any trial. Nothing clears them."""
    for trial in candidate.trials:
        needs_result = trial.must_pass and not trial.retried
        if needs_result and trial.error:
            message = f"A must-pass case has no result. {trial.error}"
            yield _no_result(trial, message, treatment="block", kind="must_pass")
        # A clause's error counts only where the trial had to give a result, and has no error of its own.
        counted = (*NOT_PASSED, "error") if needs_result and not trial.error else NOT_PASSED
        for clause, finding in paired(candidate.contract.clauses, trial.findings):
            if finding.status not in counted:
                continue
            if finding.effective_treatment(clause) == "block" and finding.status != "error":
                yield _not_passed(clause, finding, trial, baseline, treatment="block", kind="clause")
            elif trial.must_pass and finding.can_decide(clause):
                treatment: ReasonTreatment = "review" if UNSTEADY in (finding.parts or ()) else "block"
                yield _not_passed(clause, finding, trial, baseline, treatment=treatment, kind="must_pass")


def reviewed_clauses(candidate: SideTrials, pairing: Pairing | None) -> Iterator[Reason]:
    """Yield a reason for each case that did not pass a `review` clause, unless the baseline excuses it."""
    baseline = pairing.baseline if pairing else None
    failures = _first_review_failures(candidate)
    for clause in candidate.contract.clauses:
        if not (failing := failures.get(clause.id)):
            continue
        unexcused = pairing.cases_worse_on(clause) if pairing else failing.keys()
        for case_id, trial in failing.items():
            if case_id in unexcused or trial.stray:
                finding = candidate.finding(trial, clause)
                yield _not_passed(clause, finding, trial, baseline, treatment="review", kind="clause")


def pass_rate_drop(comparison: Comparison, intents: list[IntentSummary]) -> Iterator[Reason]:
    """Yield a reason if the drop is beyond the tolerance: to block if it is proven, and to review if it is likely."""
    if comparison.paired_drop <= comparison.tolerance:
        return
    message = f"The pass rate dropped by {100 * comparison.paired_drop:.1f} points (p = {comparison.p_value:.2g})"
    worst = max(intents, key=lambda row: row.cases * ((row.baseline or 0) - row.candidate), default=None)
    if worst and (worst.baseline or 0) > worst.candidate:
        message += f", most for the intent `{worst.intent}`"
    evidence = f"{comparison.worse} cases worse, {comparison.better} better, of {comparison.paired}"
    if comparison.p_value <= BLOCK_LEVELS[comparison.method, comparison.sweeps]:
        yield Reason(treatment="block", kind="drop", message=f"{message}.", evidence=evidence)
    elif comparison.p_value <= REVIEW_LEVEL or comparison.paired_drop >= LARGE_DROP:
        message += ". That is likely, but unproven."
        yield Reason(treatment="review", kind="drop", message=message, evidence=evidence)


def low_pass_rate(summary: SideSummary, contract: Contract) -> Iterator[Reason]:
    """Yield a reason if the pass rate is under the contract's floor. The floor stands in for a missing baseline."""
    if round(summary.pass_rate, 12) < contract.min_pass_rate:
        message = (
            f"There is no baseline, and the pass rate of {summary.pass_rate:.1%} is under {contract.min_pass_rate:.0%}."
        )
        yield Reason(treatment="review", kind="pass_rate", message=message)


def errored_trials(candidate: SideTrials) -> Iterator[Reason]:
    """Yield a reason for each first-round or stray trial without a result. `violations` covers must-pass cases."""
    for trial in candidate.trials:
        if trial.retried or trial.must_pass or not (trial.first_round or trial.stray):
            continue
        if error := trial.error or _first_clause_error(trial, candidate.contract):
            yield _no_result(trial, error, treatment="review", kind="unscored")


def too_many_unscored(summaries: Mapping[Side, SideSummary]) -> Iterator[Reason]:
    for side, summary in summaries.items():
        cases = sum(summary.cases.values())
        if summary.unscored > MAX_UNSCORED * cases:
            message = f"{summary.unscored} of the {side}'s {cases} cases are unscored: errored, absent or unknown."
            yield Reason(treatment="review", kind="unscored", message=message)


def lost_grip(candidate: SideTrials, baseline: SideTrials | None) -> Iterator[Reason]:
    """Yield a reason for each sign that the contract no longer sees what the agent does."""
    yield from _nothing_applied(candidate)
    if baseline:
        yield from _applied_to_baseline_alone(candidate, baseline)
    yield from _unlisted_tools(candidate)
    yield from _near_misses(candidate)


def _nothing_applied(candidate: SideTrials) -> Iterator[Reason]:
    contract = candidate.contract
    if not any(_was_checked(trial, contract) for trial in candidate.first_round):
        yield Reason(treatment="review", kind="grip", message="No clause applied to the candidate.")
    for case_id, trials in candidate.by_case.items():
        if trials[0].must_pass and not any(trial.error or _was_checked(trial, contract) for trial in trials):
            message = "No clause applied to a must-pass case."
            yield Reason(treatment="review", kind="grip", case_id=case_id, message=message)


def _applied_to_baseline_alone(candidate: SideTrials, baseline: SideTrials) -> Iterator[Reason]:
    for clause in candidate.contract.clauses:
        if clause.treatment == "compare" and baseline.has_applied(clause) and not candidate.has_applied(clause):
            yield Reason(treatment="review", kind="grip", clause=clause.id, message="It applied to the baseline alone.")


def _unlisted_tools(candidate: SideTrials) -> Iterator[Reason]:
    if candidate.contract.tools is None:
        return
    listed = ToolSet(candidate.contract.tools)
    first_callers: dict[str, Trial] = {}
    for trial in candidate.trials:
        for tool in trial.tools:
            if tool not in listed:
                first_callers.setdefault(tool, trial)
    for tool, trial in sorted(first_callers.items()):
        message = f"The candidate called `{tool}`, which the contract's `tools` does not list."
        yield Reason(treatment="review", kind="grip", case_id=trial.case_id, trial=trial.trial, message=message)


def _near_misses(candidate: SideTrials) -> Iterator[Reason]:
    """Yield a reason for each name in a prohibition that matches no call, and nearly matches a called tool."""
    first_trials: dict[tuple[str, NearMiss], Trial] = {}
    for trial in candidate.trials:
        for clause, finding in paired(candidate.contract.clauses, trial.findings):
            if finding.parts and finding.can_decide(clause):
                for miss in near_misses_of(finding):
                    first_trials.setdefault((clause.id, miss), trial)
    called_tools = {tool for trial in candidate.trials for tool in trial.tools}
    for (clause_id, miss), trial in sorted(first_trials.items()):
        if not miss.is_ruled_out_by(called_tools):
            message = f"`{miss.written}` matches no call, but the candidate called `{miss.called}`. {ADVICE}"
            yield Reason(
                treatment="review",
                kind="grip",
                clause=clause_id,
                case_id=trial.case_id,
                trial=trial.trial,
                message=message,
            )


def _first_review_failures(candidate: SideTrials) -> dict[str, dict[str, Trial]]:
    """Return the first trial of each case that did not pass a `review` clause, by clause id and then case id."""
    failures: dict[str, dict[str, Trial]] = defaultdict(dict)
    for trial in candidate.trials:
        if trial.must_pass or trial.retried:
            continue
        for clause, finding in paired(candidate.contract.clauses, trial.findings):
            if finding.status in NOT_PASSED and finding.effective_treatment(clause) == "review":
                failures[clause.id].setdefault(trial.case_id, trial)
    return failures


def _first_clause_error(trial: Trial, contract: Contract) -> str | None:
    for clause, finding in paired(contract.clauses, trial.findings):
        if finding.status == "error" and finding.can_decide(clause):
            return f"{finding.clause}: {finding.message}"
    return None


def _was_checked(trial: Trial, contract: Contract) -> bool:
    """Say whether any clause that can decide applied to the trial."""
    pairs = paired(contract.clauses, trial.findings)
    return any(finding.status in APPLIED and finding.can_decide(clause) for clause, finding in pairs)


def _no_result(trial: Trial, message: str, *, treatment: ReasonTreatment, kind: ReasonKind) -> Reason:
    return Reason(
        treatment=treatment, kind=kind, case_id=trial.case_id, trial=trial.trial, status="error", message=message
    )


def _not_passed(
    clause: Clause,
    finding: Finding,
    trial: Trial,
    baseline: SideTrials | None,
    *,
    treatment: ReasonTreatment,
    kind: ReasonKind,
) -> Reason:
    """Make the reason that a trial did not pass a clause."""
    baseline_too = None
    if baseline:
        baseline_trials = baseline.by_case.get(trial.case_id, ())
        baseline_too = any(baseline.finding(other, clause).status in NOT_PASSED for other in baseline_trials)
    return Reason(
        treatment=treatment,
        kind=kind,
        clause=clause.id,
        dimension=clause.dimension,
        consequence=clause.consequence,
        case_id=trial.case_id,
        trial=trial.trial,
        status=finding.status,
        evidence=finding.evidence,
        message=finding.message or f"The clause ended {finding.status}.",
        baseline_too=baseline_too,
    )
