"""Gathers judges' verdicts for trials, and says how far the judges are to be trusted."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from gatewright.contracts import Checker
from gatewright.decisions.record import Reason
from gatewright.judges import calibration
from gatewright.judges.questions import JudgeAnswer, Question
from gatewright.project import Project
from gatewright.runs import Case, Trial

Subject = tuple[Trial, Case | None]


def judges_for(project: Project, checker: Checker, concurrency: int) -> "Judges | None":
    return Judges(project, checker, concurrency) if checker.judged else None


class Judges:
    def __init__(self, project: Project, checker: Checker, concurrency: int) -> None:
        from gatewright.judges.panel import Panel

        self._project, self._checker = project, checker
        self.panel = Panel(project.settings.judge, project.settings.foundry, project.work, concurrency)
        self._unapproved = [
            c for c, check in checker.judged.items() if not check.approved and c.treatment != "diagnostic"
        ]
        for clause in self._unapproved:
            clause.treatment = "diagnostic"

    def gather(self, subjects: Sequence[Subject]) -> None:
        """Store each verdict with its trial. A must-pass failure that rests on judges alone is judged again."""
        asked = []
        for trial, case in subjects:
            trial.evidence = {
                k: v for k, v in (trial.evidence or {}).items() if all(k != c.id for c in self._checker.judged)
            }
            questions = self._checker.questions(trial.run, case) if trial.run else {}
            asked += [(trial, case, clause, question) for clause, question in questions.items()]
        self._redact([(trial, question) for trial, _, _, question in asked])
        for (trial, _, clause, _), verdict in zip(asked, self._ask([item[3] for item in asked]), strict=True):
            trial.evidence = (trial.evidence or {}) | {clause: msgspec.to_builtins(verdict)}
        doubted = [item for item in asked if item[2] in self._failed_by_judges_alone(*item[:2])]
        second = self._ask([msgspec.structs.replace(item[3], again=True) for item in doubted]) if doubted else []
        checks = {clause.id: check for clause, check in self._checker.judged.items()}
        for (trial, _, clause, _), verdict in zip(doubted, second, strict=True):
            if (
                trial.evidence
                and not (verdict.error or verdict.skipped)
                and checks[clause].read(verdict).status == "pass"
            ):
                trial.evidence[clause]["unsteady"] = True

    def describe(self) -> dict[str, Any]:
        judges = {
            clause.id: {
                "name": check.name,
                "model": self.panel.versions.get(type(check.judge)),
                "digest": self.panel.fingerprint(check.judge),
            }
            for clause, check in self._checker.judged.items()
        }
        return {"judges": judges, "reports": self.panel.reports}

    def distrust(self) -> Iterator[Reason]:
        for clause, check in self._checker.judged.items():
            known = calibration.load(self._project.calibrations, check.id.partition("@")[0])
            again = f"Run `gatewright calibrate --clause {clause.id}`."
            if clause in self._unapproved:
                problem = f"Its rubric decides nothing until approved. Run `gatewright rubric approve {check.name}`."
            elif clause.treatment == "diagnostic" or (known is None and clause.treatment != "block"):
                continue
            elif known is None:
                problem = f"Its judge can block, and was never compared with reviewed labels. {again}"
            elif known.judge != self.panel.fingerprint(check.judge):
                problem = f"Its judge or rubric has changed since it was compared with reviewed labels. {again}"
            elif known.fault is None:
                continue
            else:
                problem = f"Its judge is not to be trusted. {known.fault}"
            yield Reason(treatment="review", kind="judge", clause=clause.id, message=problem)

    def notes(self, trials: Sequence[Trial]) -> Iterator[str]:
        """An agent that stops using tools can look clean, because its runs are skipped."""
        first = [(trial.side, finding) for trial in trials if trial.first_round for finding in trial.findings]
        for clause in self._checker.judged:
            skipped = [side for side, finding in first if finding.clause == clause.id and finding.evidence == "skipped"]
            if (now := skipped.count("candidate")) > (before := skipped.count("baseline")):
                yield f"The judge of {clause.id} skipped {now} of the candidate's runs, and {before} of the baseline's."
        yield from (f"Foundry's report: {link}" for link in self.panel.reports[:3])

    def _ask(self, questions: list[Question]) -> list[JudgeAnswer]:
        from gatewright.user_code import event_loop

        return event_loop.run(
            self.panel.answer(questions, {type(check.judge) for check in self._checker.judged.values()})
        )

    def _redact(self, asked: list[tuple[Trial, Question]]) -> None:
        """Recorded runs are production text, and need the model. Live runs of cases need only the rules."""
        redactor = self._project.redactor
        recorded = [question for trial, question in asked if trial.source]
        for question, clean in zip(recorded, redactor.redact_all([q.material for q in recorded]), strict=True):
            question.material = clean
        for question in (question for trial, question in asked if not trial.source):
            question.material = redactor.redact_by_rule(question.material)

    def _failed_by_judges_alone(self, trial: Trial, case: Case | None) -> set[str]:
        if not (case and case.must_pass and trial.side == "candidate" and trial.run):
            return set()
        pairs = zip(self._checker.check(trial.run, case, trial.evidence), self._checker.contract.clauses, strict=True)
        failed = [c for f, c in pairs if f.status == "fail" and (f.treatment or c.treatment) != "diagnostic"]
        return {clause.id for clause in failed} if all(clause in self._checker.judged for clause in failed) else set()
