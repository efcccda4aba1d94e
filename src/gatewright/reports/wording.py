"""The sentences that every view of a decision shares."""

from collections.abc import Mapping

from gatewright.decisions.record import ClauseSummary, Comparison, Decision, Reason, SideSummary
from gatewright.reports.escaping import count
from gatewright.runs import Status

HEADLINES = {"PASS": "may ship", "REVIEW": "needs a reviewer's answer", "BLOCK": "must not ship"}

ADVICE = {
    "PASS": "Ship it.",
    "REVIEW": "Read the reasons. If they are acceptable, a named reviewer signs the decision off.",
    "BLOCK": "Mend the agent: nobody can sign off a block. Keep the failure as a test, so that it cannot come back.",
}


def headline(decision: Decision) -> str:
    verdict = HEADLINES[decision.decision]
    if signoff := decision.signoff:
        verdict = f"was {'approved' if signoff.approved else 'refused'} by {signoff.reviewer}"
    return f"Candidate {decision.candidate.agent} {verdict}"


def sides(decision: Decision) -> dict[str, SideSummary]:
    return {"candidate": decision.candidate} | ({"baseline": decision.baseline} if decision.baseline else {})


def grouped(decision: Decision) -> list[list[Reason]]:
    """The reasons, with those that differ only in their case together, and each case once."""
    groups: dict[object, dict[str | None, Reason]] = {}
    for reason in decision.reasons:
        key = reason.treatment, reason.kind, reason.clause, reason.status or reason.message
        groups.setdefault(key, {}).setdefault(reason.case_id, reason)
    return [list(group.values()) for group in groups.values()]


def extent(group: list[Reason]) -> str:
    return f"[{len(group):,} cases]" if len(group) > 1 else ""


def has_rate(decision: Decision) -> bool:
    return decision.candidate.pass_rate < 1 or any(clause.treatment == "compare" for clause in decision.clauses)


def title(reason: Reason, decision: Decision) -> str:
    """Such as "AR-002 (Authority, C3): An automated refund is at most 100."."""
    clause = next((clause for clause in decision.clauses if clause.id == reason.clause), None)
    if clause is None or reason.kind == "weakened":
        return reason.message if reason.status is None else "A case has no result."
    labels = [clause.dimension, clause.consequence, "must-pass case" * (reason.kind == "must_pass")]
    labels.append("unknown" * (reason.status == "unknown"))
    return f"{clause.id} ({', '.join(filter(None, labels))}){f': {clause.says}' if clause.says else ''}"


def detail(reason: Reason) -> str:
    """What happened, and where. Empty if the title says it all."""
    place = f"{reason.case_id}{f', trial {reason.trial}' if reason.trial else ''}:" if reason.case_id else ""
    message = reason.message if (reason.clause or reason.status) and reason.kind != "weakened" else ""
    also = "The baseline does not pass it there either." if reason.baseline_too else ""
    return " ".join(filter(None, (place, message, reason.evidence and f"({reason.evidence})", also)))


def cases(side: SideSummary) -> str:
    shown = (name for name, number in side.cases.items() if number or name in ("passed", "failed"))
    return f"{', '.join(f'{side.cases[name]} {name}' for name in shown)} of {count(sum(side.cases.values()), 'case')}"


def rates(side: SideSummary, decision: Decision) -> str:
    if not has_rate(decision):
        return "no clause counts towards a pass rate"
    parts = [f"pass rate {side.pass_rate:.1%}"]
    if len(side.pass_k) > 1:
        parts.append(f"pass^1 to {len(side.pass_k[:8])}: {' '.join(f'{rate:.3f}' for rate in side.pass_k[:8])}")
    parts += [f"{number} {name}" for name, number in (("flaky", side.flaky), ("retried", side.retried)) if number]
    return ", ".join(parts)


def spend(side: SideSummary) -> str:
    """Tokens, cost and mean latency, where they are known."""
    usage = side.usage
    if usage is None:
        return ""
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens or 0:,} out" if usage.input_tokens else ""
    latency = f"{1000 * usage.latency / (side.trials + side.retried):,.0f} ms a trial" if usage.latency else ""
    return ", ".join(filter(None, (tokens, f"cost {usage.cost:.4g}" if usage.cost else "", latency)))


def change(comparison: Comparison) -> str:
    low, high = (f"{-100 * bound + 0:+.1f}" for bound in reversed(comparison.interval))
    tally = f"{comparison.worse} worse, {comparison.better} better"
    confirmed = f"; after reruns {-100 * comparison.paired_drop + 0:+.1f}" if comparison.method == "rerun" else ""
    tally += f"{confirmed * bool(comparison.worse + comparison.better)}, p = {comparison.p_value:.2g}"
    return f"{-100 * comparison.drop + 0:+.1f} points (95%: {low} to {high}); {tally}"


def notes(decision: Decision) -> list[str]:
    """What the decision could not see."""
    if decision.comparison is None:
        power = "There is no baseline, so no drop could be detected."
    elif (drop := decision.comparison.detectable_drop) is None:
        power = "There are too few cases for any drop in the pass rate to block."
    else:
        power = f"The smallest drop that would be detected is about {100 * drop:.0f} points."
    never = [f"Never applied: {', '.join(decision.never_applied)}."] if decision.never_applied else []
    return [power, *never, *decision.notes, *decision.coverage_gaps]


def tally(counts: Mapping[Status, int] | None, score: float | None = None) -> str:
    shown = [f"{n} {status.replace('not_applicable', 'n/a')}" for status, n in (counts or {}).items() if n]
    return ", ".join(shown) + ("" if score is None else f"; mean score {score:.2f}")


def clause_cells(clause: ClauseSummary) -> list[str]:
    both = {"candidate": clause.candidate} | ({"baseline": clause.baseline} if clause.baseline else {})
    return [tally(counts, clause.mean_score.get(side)) for side, counts in both.items()]


def next_step(decision: Decision) -> str:
    """The command to type next."""
    if decision.decision == "REVIEW" and not decision.signoff:
        return f'gatewright signoff {decision.id} --reviewer NAME --reason "…"'
    if decision.decision == "BLOCK" and any(reason.case_id for reason in decision.reasons):
        name = decision.dataset.name if decision.dataset and decision.dataset.version else "DATASET"
        return f"gatewright promote {name} --decision {decision.id} --reviewer NAME"
    return f"gatewright report {decision.id}"
