"""What awaits a reviewer in stored decisions: judges' verdicts to label, and REVIEWs to answer."""

from msgspec import Struct

from gatewright.contracts.checks.judged import JudgeCheck
from gatewright.decisions.archive import Archive
from gatewright.decisions.labels import FindingKey, latest_labels
from gatewright.decisions.record import Decision
from gatewright.decisions.signoffs import answer_to
from gatewright.project import Project
from gatewright.project.inputs import contract_if_any
from gatewright.reports import wording
from gatewright.reports.bundle import redacted_trials
from gatewright.runs import Json, Message, Run, Trial, digest

MAX_DECISIONS = 20
"""How many of the latest decisions the page looks through."""
MAX_REASONS = 12


class UnlabelledRun(Struct):
    """A run for a reviewer to label. The judge's verdict is left out, so that it cannot sway them."""

    decision: str
    subject: FindingKey
    left: int
    """How many of the decision's verdicts have no label yet, this one included."""
    asks: list[str]
    """The statements that the judge was asked about."""
    messages: list[Message]
    reference: Json
    """The case's reference answer, if it has one."""


class OpenReview(Struct):
    """A REVIEW that nobody has answered."""

    id: str
    headline: str
    reasons: list[str]


def next_unlabelled(project: Project) -> UnlabelledRun | None:
    """Pick a run to label from the latest judged decision, in an order that does not give the verdicts away."""
    decision = next((decision for decision in _recent_decisions(project) if _has_judged_clause(decision)), None)
    if decision is None:
        return None
    labels = latest_labels(project.work).get(decision.id, {})
    trials = _judged_trials(project, decision)
    unlabelled = trials.keys() - labels.keys()
    if not unlabelled:
        return None
    key = min(unlabelled, key=digest)
    run = redacted_trials(project, [trials[key]])[0].run or Run()
    return UnlabelledRun(
        decision=decision.id,
        subject=key,
        left=len(unlabelled),
        asks=_statements_asked(project, decision, key.clause),
        messages=[*run.history, *run.messages],
        reference=run.case.ground_truth if run.case else None,
    )


def open_reviews(project: Project) -> list[OpenReview]:
    return [
        OpenReview(id=decision.id, headline=wording.headline(decision), reasons=_reason_lines(decision))
        for decision in _recent_decisions(project)
        if decision.decision == "REVIEW" and answer_to(project.signoffs, decision) is None
    ]


def _has_judged_clause(decision: Decision) -> bool:
    """A judge that only settled claims leaves nothing to label."""
    return any(clause.id in (decision.evaluators.judges or ()) for clause in decision.clauses)


def _recent_decisions(project: Project) -> list[Decision]:
    """Read the latest decisions, newest first."""
    archive = Archive(project.work)
    return [archive.read(decision_id) for decision_id in reversed(archive.ids()[-MAX_DECISIONS:])]


def _judged_trials(project: Project, decision: Decision) -> dict[FindingKey, Trial]:
    """Return the trial behind each verdict that a judge gave in the first round."""
    judges = decision.evaluators.judges or {}
    return {
        FindingKey.of(finding.clause, trial): trial
        for trial in Archive(project.work).trials(decision.shards)
        for finding in trial.findings
        if trial.first_round and finding.clause in judges and finding.parts
    }


def _reason_lines(decision: Decision) -> list[str]:
    reasons = [group[0] for group in wording.reason_groups(decision)[:MAX_REASONS]]
    return [f"{wording.title(reason, decision)} {wording.detail(reason)}" for reason in reasons]


def _statements_asked(project: Project, decision: Decision, clause_id: str) -> list[str]:
    """Return the statements of the clause's rubric, or what the clause says if the project has no such rubric."""
    contract = contract_if_any(project)
    clauses = contract.clauses if contract else []
    checks = [clause.check for clause in clauses if clause.id == clause_id and isinstance(clause.check, JudgeCheck)]
    statements = [dimension.asks for check in checks for dimension in check.judge.dimensions]
    return statements or [clause.says for clause in decision.clauses if clause.id == clause_id and clause.says]
