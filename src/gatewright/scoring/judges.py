"""Asks the judges about runs, and says how far their answers are to be trusted."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from gatewright.contracts import Checker, Clause
from gatewright.contracts.checks.unsettled import CLAIM_RUBRIC, settled_class
from gatewright.contracts.odd_values import encodable
from gatewright.decisions.record import JudgeInfo, Reason
from gatewright.judges import calibration
from gatewright.judges.questions import Question
from gatewright.judges.rubrics import Rubric
from gatewright.project import Project
from gatewright.runs import Case, Evidence, EvidenceByClause, Run, Trial, paired

if TYPE_CHECKING:
    from gatewright.judges.panel import Panel

MAX_REPORT_LINKS = 3
UNSETTLED_CLAIMS = "unsettled claims"
"""The name under which a decision lists the judge of claims, beside the ids of its judged clauses."""


class Subject(Struct, gc=False):
    """A run to be scored, with what is known of it so far."""

    run: Run
    case: Case | None = None
    evidence: EvidenceByClause | None = None
    is_production: bool = True
    """Production text is redacted with the name model before a judge sees it. A live run of a case needs only rules."""
    gets_second_opinion: bool = False
    """If judges alone fail the run, they are asked again."""


class _Asked(NamedTuple):
    subject: Subject
    key: str
    """The key of the answer in the evidence. For a judged clause it is the clause's id."""
    question: Question
    evidence: EvidenceByClause
    """The subject's new evidence, where the answer goes."""


def judge_panel(project: Project, concurrency: int | None = None) -> "Panel":
    from gatewright.judges.panel import Panel

    settings = project.settings
    return Panel(settings.judge, settings.foundry, project.work, concurrency or settings.concurrency)


class Judges:
    """The judges of a contract: those of its judged clauses, and the one that settles claims."""

    def __init__(
        self, project: Project, checker: Checker, unapproved: Collection[str], concurrency: int | None
    ) -> None:
        self._project, self._checker, self._unapproved = project, checker, unapproved
        self._checks = {clause.id: check for clause, check in checker.judged.items()}
        self._panel = judge_panel(project, concurrency)

    @property
    def reports(self) -> list[str]:
        """The links to Foundry's reports of the evaluations so far."""
        return self._panel.reports

    def ask(self, subjects: Sequence[Subject]) -> list[EvidenceByClause | None]:
        """Return each subject's evidence, with new answers to the judged clauses in place of any older ones."""
        if not self._checks:
            return [subject.evidence for subject in subjects]
        gathered = [
            {
                clause_id: evidence
                for clause_id, evidence in (subject.evidence or {}).items()
                if clause_id not in self._checks
            }
            for subject in subjects
        ]
        asked = [
            _Asked(subject, clause_id, question, evidence)
            for subject, evidence in zip(subjects, gathered, strict=True)
            for clause_id, question in self._checker.questions(subject.run, subject.case).items()
        ]
        self._redact(asked)
        for item, answer in zip(asked, self._answers([item.question for item in asked]), strict=True):
            item.evidence[item.key] = answer
        self._mark_unsteady([item for item in asked if item.key in self._failed_by_judges_alone(item)])
        return list(gathered)

    def settle_claims(self, subjects: Sequence[Subject]) -> list[EvidenceByClause | None]:
        """Return each subject's evidence, with new answers about the claims that rules cannot settle.

        This judge is not calibrated, so it must say twice that a message makes a claim.
        """
        gathered = [self._without_answers_on_claims(subject.evidence) for subject in subjects]
        asked = [
            _Asked(subject, key, question, evidence)
            for subject, evidence in zip(subjects, gathered, strict=True)
            for key, question in self._checker.unsettled_claims(subject.run, subject.case, evidence).items()
        ]
        if asked:
            self._redact(asked)
            for item, answer in zip(asked, self._answers([item.question for item in asked], {Rubric}), strict=True):
                item.evidence[item.key] = answer
            self._confirm_claims([item for item in asked if settled_class(item.evidence[item.key]) == "done"])
        return [evidence or None for evidence in gathered]

    def describe(self) -> dict[str, JudgeInfo]:
        """Say which judge answered for each clause. The model is known only after `ask`.

        The judge of claims is named by its settings, so that its entry is the same whether or not it was needed.
        """
        described = {
            clause_id: JudgeInfo(
                check.name, self._panel.versions.get(type(check.judge)), self._panel.fingerprint(check.judge)
            )
            for clause_id, check in self._checks.items()
        }
        if self._checker.claim_readers and (settings := self._project.settings.judge):
            fingerprint = self._panel.fingerprint(CLAIM_RUBRIC, with_version=False)
            described[UNSETTLED_CLAIMS] = JudgeInfo("claims", settings.model, fingerprint)
        return described

    def reasons_to_distrust(self) -> Iterator[Reason]:
        for clause in self._checker.judged:
            if problem := self._why_distrust(clause):
                yield Reason(treatment="review", kind="judge", clause=clause.id, message=problem)

    def notes(self, trials: Sequence[Trial]) -> Iterator[str]:
        """Yield a note where a judge skipped more of the candidate's runs, which can make a worse agent look clean."""
        findings = [(trial.side, finding) for trial in trials if trial.first_round for finding in trial.findings]
        for clause_id in self._checks:
            skipped = [
                side for side, finding in findings if finding.clause == clause_id and finding.evidence == "skipped"
            ]
            if (now := skipped.count("candidate")) > (before := skipped.count("baseline")):
                yield f"The judge of {clause_id} skipped {now} of the candidate's runs, and {before} of the baseline's."
        yield from (f"Foundry's report: {link}" for link in self.reports[:MAX_REPORT_LINKS])

    def _why_distrust(self, clause: Clause) -> str | None:
        check = self._checks[clause.id]
        if clause.id in self._unapproved:
            return f"Its rubric decides nothing until approved. Run `gatewright rubric approve {check.name}`."
        measured = calibration.load(self._project.calibrations, clause.id.partition("@")[0])
        advice = f"Run `gatewright calibrate --clause {clause.id}`."
        if clause.treatment == "diagnostic" or (measured is None and clause.treatment != "block"):
            return None
        if measured is None:
            return f"Its judge can block, and was never compared with reviewed labels. {advice}"
        if measured.judge != self._panel.fingerprint(check.judge):
            return f"Its judge or rubric has changed since it was compared with reviewed labels. {advice}"
        return measured.fault and f"Its judge is not to be trusted. {measured.fault}"

    def _answers(self, questions: list[Question], kinds: set[type] | None = None) -> list[Evidence]:
        """Ask the given kinds of judge, which by default are those of the judged clauses."""
        from gatewright.user_code import event_loop

        kinds = kinds or {type(check.judge) for check in self._checks.values()}
        return event_loop.run(self._panel.answer(questions, kinds))

    def _without_answers_on_claims(self, evidence: EvidenceByClause | None) -> EvidenceByClause:
        checks = self._checker.claim_readers.values()
        return {key: value for key, value in (evidence or {}).items() if not any(c.is_answer_key(key) for c in checks)}

    def _confirm_claims(self, doubted: list[_Asked]) -> None:
        """Ask again about each message that was called a claim, and mark it unsteady unless it is called one again."""
        if not doubted:
            return
        answers = self._answers([replace(item.question, again=True) for item in doubted], {Rubric})
        for item, answer in zip(doubted, answers, strict=True):
            if answer.error:
                item.evidence[item.key] = answer
            elif settled_class(answer) != "done":
                item.evidence[item.key] = replace(item.evidence[item.key], unsteady=True)

    def _redact(self, asked: list[_Asked]) -> None:
        """Redact the questions. The rest of a run can show that a value is personal where a question does not."""
        redactor = self._project.redactor
        production = [item.question for item in asked if item.subject.is_production]
        for question, clean in zip(
            production, redactor.redact_all([question.material for question in production]), strict=True
        ):
            question.material = clean
        for item in asked:
            context = encodable(to_builtins([item.subject.run.history, item.subject.run.messages]))
            item.question.material = redactor.redact_by_rule(item.question.material, context)

    def _failed_by_judges_alone(self, item: _Asked) -> set[str]:
        """Return the ids of the clauses that the subject failed, if it gets a second opinion and all are judged."""
        if not item.subject.gets_second_opinion:
            return set()
        findings = self._checker.check(item.subject.run, item.subject.case, item.evidence)
        pairs = paired(self._checker.contract.clauses, findings)
        failed = {clause.id for clause, finding in pairs if finding.status == "fail" and finding.can_decide(clause)}
        return failed if failed <= self._checks.keys() else set()

    def _mark_unsteady(self, doubted: list[_Asked]) -> None:
        """Ask again, and mark each failure that the judge now passes."""
        if not doubted:
            return
        for item, answer in zip(
            doubted, self._answers([replace(item.question, again=True) for item in doubted]), strict=True
        ):
            if not (answer.error or answer.skipped) and self._checks[item.key].read(answer).status == "pass":
                item.evidence[item.key] = replace(item.evidence[item.key], unsteady=True)
