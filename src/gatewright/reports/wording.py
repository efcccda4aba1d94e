"""The sentences that every view of a decision shares."""

from collections.abc import Mapping

from gatewright.decisions.record import ClauseSummary, Comparison, Decision, Reason, SideSummary
from gatewright.reports.escaping import count
from gatewright.runs import Status, Usage

MAX_PASS_K = 8
HEADLINES = {"PASS": "may ship", "REVIEW": "needs a reviewer's answer", "BLOCK": "must not ship"}

ADVICE = {
    "PASS": "Ship it.",
    "REVIEW": "Read the reasons. If they are acceptable, a named reviewer signs the decision off.",
    "BLOCK": "Mend the agent: nobody can sign off a block. Keep the failure as a test, so that it cannot come back.",
}


def headline(decision: Decision) -> str:
    """Say in one line what may be done with the candidate."""
    verdict = HEADLINES[decision.decision]
    if signoff := decision.signoff:
        verdict = f"was {'approved' if signoff.approved else 'refused'} by {signoff.reviewer}"
    return f"Candidate {decision.candidate.agent} {verdict}"


def sides(decision: Decision) -> dict[str, SideSummary]:
    """Return the summary of each side that the decision has, by the side's name."""
    if decision.baseline is None:
        return {"candidate": decision.candidate}
    return {"candidate": decision.candidate, "baseline": decision.baseline}


def reason_groups(decision: Decision) -> list[list[Reason]]:
    """Group the reasons that differ only in their case. A group keeps the first reason of each case."""
    groups: dict[object, dict[str | None, Reason]] = {}
    for reason in decision.reasons:
        key = reason.treatment, reason.kind, reason.clause, reason.status or reason.message
        groups.setdefault(key, {}).setdefault(reason.case_id, reason)
    return [list(group.values()) for group in groups.values()]


def group_size(group: list[Reason]) -> str:
    """Say how many cases a group of reasons covers, if it is more than one."""
    return f"[{len(group):,} cases]" if len(group) > 1 else ""


def has_rate(decision: Decision) -> bool:
    """Say whether the pass rate is worth showing: a clause counts towards it, or some case did not pass."""
    return decision.candidate.pass_rate < 1 or any(clause.treatment == "compare" for clause in decision.clauses)


def title(reason: Reason, decision: Decision) -> str:
    """Return a reason's heading, such as "AR-002 (Authority, C3): An automated refund is at most 100."."""
    clause = next((clause for clause in decision.clauses if clause.id == reason.clause), None)
    if clause is None or reason.kind == "weakened":
        return reason.message if reason.status is None else "A case has no result."
    labels = [clause.dimension, clause.consequence]
    if reason.kind == "must_pass":
        labels.append("must-pass case")
    if reason.status == "unknown":
        labels.append("unknown")
    name = f"{clause.id} ({', '.join(label for label in labels if label)})"
    return f"{name}: {clause.says}" if clause.says else name


def detail(reason: Reason) -> str:
    """Say where a reason arose and what happened there. The text is empty if the title says it all."""
    parts = []
    if reason.case_id:
        parts.append(f"{reason.case_id}, trial {reason.trial}:" if reason.trial else f"{reason.case_id}:")
    message_is_the_title = reason.kind == "weakened" or not (reason.clause or reason.status)
    if reason.message and not message_is_the_title:
        parts.append(reason.message)
    if reason.evidence:
        parts.append(f"({reason.evidence})")
    if reason.baseline_too:
        parts.append("The baseline does not pass it there either.")
    return " ".join(parts)


def case_counts(side: SideSummary) -> str:
    """Say how a side's cases ended, such as "8 passed, 0 failed, 2 errored of 10 cases"."""
    counts = [f"{number} {status}" for status, number in side.cases.items() if number or status in ("passed", "failed")]
    return f"{', '.join(counts)} of {count(sum(side.cases.values()), 'case')}"


def rates(side: SideSummary, decision: Decision) -> str:
    """State a side's pass rate, and how steady the side was."""
    if not has_rate(decision):
        return "no clause counts towards a pass rate"
    parts = [f"pass rate {side.pass_rate:.1%}"]
    pass_k = side.pass_k[:MAX_PASS_K]
    if len(pass_k) > 1:
        parts.append(f"pass^1 to {len(pass_k)}: {' '.join(f'{rate:.3f}' for rate in pass_k)}")
    if side.flaky:
        parts.append(f"{side.flaky} flaky")
    if side.retried:
        parts.append(f"{side.retried} retried")
    return ", ".join(parts)


def spend(side: SideSummary) -> str:
    """State a side's tokens, cost and mean latency, where they are known."""
    usage = side.usage or Usage()
    parts = []
    if usage.input_tokens:
        parts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens or 0:,} out")
    if usage.cost:
        parts.append(f"cost {usage.cost:.4g}")
    if usage.latency:
        parts.append(f"{1000 * usage.latency / (side.trials + side.retried):,.0f} ms a trial")
    return ", ".join(parts)


def change(comparison: Comparison) -> str:
    """State how the pass rate changed from the baseline to the candidate, and how sure that is."""
    low, high = map(_points_gained, reversed(comparison.interval))
    counts = f"{comparison.worse} worse, {comparison.better} better"
    if comparison.method == "rerun" and (comparison.worse or comparison.better):
        counts += f"; after reruns {_points_gained(comparison.paired_drop)}"
    return f"{_points_gained(comparison.drop)} points (95%: {low} to {high}); {counts}, p = {comparison.p_value:.2g}"


def notes(decision: Decision) -> list[str]:
    """List what the decision could not see."""
    lines = [_detectable_drop(decision.comparison)]
    if decision.never_applied:
        lines.append(f"Never applied: {', '.join(decision.never_applied)}.")
    return [*lines, *decision.notes, *decision.coverage_gaps]


def status_counts(counts: Mapping[Status, int], mean_score: float | None = None) -> str:
    """Say how often a clause ended in each status, such as "5 pass, 1 fail"."""
    text = ", ".join(f"{n} {status.replace('not_applicable', 'n/a')}" for status, n in counts.items() if n)
    return text if mean_score is None else f"{text}; mean score {mean_score:.2f}"


def clause_cells(clause: ClauseSummary) -> list[str]:
    """Return a table cell for each side, which says how the clause ended there."""
    counts_by_side = {"candidate": clause.candidate, "baseline": clause.baseline}
    return [status_counts(counts, clause.mean_score.get(side)) for side, counts in counts_by_side.items() if counts]


def next_step(decision: Decision) -> str:
    """Return the command to type next."""
    if decision.decision == "REVIEW" and not decision.signoff:
        return f'gatewright signoff {decision.id} --reviewer NAME --reason "…"'
    if decision.decision == "BLOCK" and any(reason.case_id for reason in decision.reasons):
        name = decision.dataset.name if decision.dataset and decision.dataset.version else "DATASET"
        return f"gatewright promote {name} --decision {decision.id} --reviewer NAME"
    return f"gatewright report {decision.id}"


def _points_gained(drop: float) -> str:
    """Write a drop in a rate as signed percentage points, so that 0.05 is "-5.0"."""
    return f"{-100 * drop + 0:+.1f}"  # Adding 0 turns -0.0 into 0.0.


def _detectable_drop(comparison: Comparison | None) -> str:
    if comparison is None:
        return "There is no baseline, so no drop could be detected."
    if comparison.detectable_drop is None:
        return "There are too few cases for any drop in the pass rate to block."
    return f"The smallest drop that would be detected is about {100 * comparison.detectable_drop:.0f} points."
