"""The one way from runs to findings. Gate, harvest, watch, calibrate, `contract check` and the pages all use it."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec.structs import replace

from gatewright.contracts import Checker, Contract
from gatewright.contracts.checks.judged import JudgedCheck
from gatewright.contracts.tool_use import tool_use
from gatewright.project import Project
from gatewright.runs import Case, EvidenceByClause, Finding, Run, Trial, paired
from gatewright.runs.case import TREATMENTS
from gatewright.runs.run import HANDOFF
from gatewright.scoring.judges import Judges, Subject


class Scorer:
    """Scores in two phases: `ask_judges` and `settle_claims` gather evidence, and `check` is a pure function of it."""

    def __init__(
        self, project: Project, contract: Contract, *, quoting: bool = True, concurrency: int | None = None
    ) -> None:
        """Turn `quoting` off to save redacting the values that findings show. `concurrency` limits judge calls."""
        self._project, self._concurrency = project, concurrency
        self._unapproved = _unapproved_clauses(contract)
        clauses = [
            dataclasses.replace(clause, treatment="diagnostic") if clause.id in self._unapproved else clause
            for clause in contract.clauses
        ]
        self.contract = dataclasses.replace(contract, clauses=clauses)
        """The contract as it is applied: a clause whose rubric nobody has approved is diagnostic."""
        self.checker = Checker(self.contract, lambda: project.redactor, quoting=quoting)

    @cached_property
    def judges(self) -> Judges | None:
        """The contract's judges, or None if it has no judged clause and no claims for a judge to settle."""
        if not (self.checker.judged or self.settles_claims):
            return None
        return Judges(self._project, self.checker, self._unapproved, self._concurrency)

    @property
    def settles_claims(self) -> bool:
        """Whether the contract reads claims, and a judge is set to settle those that rules cannot."""
        return bool(self.checker.claim_readers) and self._project.settings.judge is not None

    def require_judge(self) -> None:
        """Raise a SetupError now, before any work is done, if the contract needs a judge and none is set."""
        _ = self.judges

    def ask_judges(self, subjects: Sequence[Subject]) -> list[EvidenceByClause | None]:
        """Return each subject's evidence, with the answers to the judged clauses added."""
        return self.judges.ask(subjects) if self.judges else [subject.evidence for subject in subjects]

    def settle_claims(self, subjects: Sequence[Subject]) -> list[EvidenceByClause | None]:
        """Return each subject's evidence, with the judge's answers about unsettled claims added, if a judge is set."""
        if self.judges and self.settles_claims:
            return self.judges.settle_claims(subjects)
        return [subject.evidence for subject in subjects]

    def check(self, run: Run, case: Case | None = None, evidence: EvidenceByClause | None = None) -> list[Finding]:
        return self.checker.check(run, case, evidence)

    def violated(self, findings: Sequence[Finding]) -> list[str]:
        """Return the ids of the clauses that failed and are not diagnostic, gravest first."""
        gravity = {
            clause.id: TREATMENTS.index(finding.effective_treatment(clause))
            for clause, finding in paired(self.contract.clauses, findings)
            if finding.status == "fail" and finding.can_decide(clause)
        }
        return sorted(gravity, key=lambda clause_id: -gravity[clause_id])

    def score_trials(self, trials: Sequence[Trial], cases: Mapping[str, Case]) -> list[Trial]:
        """Return the trials with their findings, and with what a decision needs to know of each case and run."""
        subjects = [_subject(trial, cases) for trial in trials]
        for subject, evidence in zip(subjects, self.settle_claims(subjects), strict=True):
            subject.evidence = evidence
        scored = zip(trials, subjects, self.ask_judges(subjects), strict=True)
        return [self._scored(trial, subject, evidence) for trial, subject, evidence in scored]

    def _scored(self, trial: Trial, subject: Subject, evidence: EvidenceByClause | None) -> Trial:
        run, case = subject.run, subject.case or Case()
        findings, calls = self.check(run, case, evidence), run.calls
        claims = [
            finding
            for clause, finding in paired(self.contract.clauses, findings)
            if clause.kind in ("claim", "outcome")
        ]
        return replace(
            trial,
            evidence=evidence,
            findings=findings,
            intent=case.intent,
            must_pass=case.must_pass,
            error=self.checker.quoter.error(run),
            usage=run.usage,
            tools=[call.name for message in run.messages for call in message.calls if call.type != HANDOFF],
            tool_use=tool_use(calls, case, claims),
        )


def _subject(trial: Trial, cases: Mapping[str, Case]) -> Subject:
    run = trial.run or Run()
    case = cases.get(trial.case_id) or run.case or Case(id=trial.case_id)
    is_decisive = case.must_pass and trial.side == "candidate"
    return Subject(run, case, trial.evidence, is_production=trial.source is not None, gets_second_opinion=is_decisive)


def _unapproved_clauses(contract: Contract) -> set[str]:
    return {
        clause.id
        for clause in contract.clauses
        if isinstance(clause.check, JudgedCheck) and not clause.check.approved and clause.treatment != "diagnostic"
    }
