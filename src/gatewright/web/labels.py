"""What awaits a reviewer in stored decisions: judges' verdicts to label, and REVIEWs to answer."""

from typing import Any

from gatewright.contracts.checks.judged import JudgeCheck
from gatewright.decisions.archive import Archive
from gatewright.decisions.labels import labels
from gatewright.decisions.record import Decision
from gatewright.decisions.signoffs import answer_to
from gatewright.project import Project
from gatewright.project.inputs import contract_if_any
from gatewright.reports import wording
from gatewright.reports.bundle import redacted
from gatewright.runs import Run, digest

RECENT, MAX_REASONS = 20, 12


def next_unlabelled(project: Project) -> dict[str, Any] | None:
    """A judged run of the latest judged decision, without its verdict, and in an order that does not give that away."""
    decision = next((decision for decision in _recent(project) if decision.evaluators.judges), None)
    if decision is None:
        return None
    done = {label.subject[1:] for label in labels(project.work) if label.decision_id == decision.id}
    subjects = {
        (finding.clause, trial.side, trial.case_id, trial.trial): trial
        for trial in Archive(project.work).trials(decision.shards)
        for finding in trial.findings
        if trial.first_round and finding.clause in (decision.evaluators.judges or ()) and finding.parts
    }
    if not (left := subjects.keys() - done):
        return None
    subject = min(left, key=digest)
    run = redacted(project, [subjects[subject]])[0].run or Run()
    about = {
        "decision": decision.id,
        "subject": subject,
        "left": len(left),
        "asks": _asks(project, decision, subject[0]),
    }
    return about | {"messages": [*run.history, *run.messages], "reference": run.case and run.case.ground_truth}


def open_reviews(project: Project) -> list[dict[str, Any]]:
    return [
        {
            "id": decision.id,
            "headline": wording.headline(decision),
            "reasons": [
                f"{wording.title(g[0], decision)} {wording.detail(g[0])}"
                for g in wording.grouped(decision)[:MAX_REASONS]
            ],
        }
        for decision in _recent(project)
        if decision.decision == "REVIEW" and answer_to(project.signoffs, decision) is None
    ]


def _recent(project: Project) -> list[Decision]:
    archive = Archive(project.work)
    return [archive.read(decision_id) for decision_id in archive.ids()[: -RECENT - 1 : -1]]


def _asks(project: Project, decision: Decision, clause_id: str) -> list[str]:
    says = [clause.says for clause in decision.clauses if clause.id == clause_id and clause.says]
    clauses = contract.clauses if (contract := contract_if_any(project)) else []
    checks = [clause.check for clause in clauses if clause.id == clause_id and isinstance(clause.check, JudgeCheck)]
    return [dimension.asks for check in checks for dimension in check.judge.dimensions] or says
