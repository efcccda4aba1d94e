"""Checks a run against a contract. It is pure, and the same for the gate, harvest and watch."""

from collections.abc import Callable

from msgspec.structs import replace

from gatewright.contracts.checks.base import NOT_APPLICABLE, PASS, CheckResult
from gatewright.contracts.checks.conditions import require
from gatewright.contracts.checks.judged import UNASKED, JudgedCheck
from gatewright.contracts.contract import Clause, Contract
from gatewright.contracts.facts import Facts
from gatewright.contracts.quoting import Quoter
from gatewright.judges.questions import Question
from gatewright.privacy import Redactor
from gatewright.runs import Case, EvidenceByClause, Finding, Run, Status
from gatewright.runs.case import DEFAULT_TREATMENT, TREATMENTS, Treatment

NOT_RECORDED = {
    "calls": "The run has no record of its tool calls.",
    "results": "The run has no record of a tool's result.",
    "reply": "The run has no record of its reply.",
    "route": "The run has no record of its route.",
    "state": "The run has no record of the state.",
}
AT_THE_END = {"reply", "route", "scores", "state", "usage"}
ERRORED = CheckResult("error")
UNFINISHED = CheckResult("unknown", "The end of the run was not recorded.")


class Checker:
    def __init__(
        self, contract: Contract, redactor: Redactor | Callable[[], Redactor], *, quoting: bool = True
    ) -> None:
        """A redactor that is given as a function is made only when there is a value to quote.

        Without `quoting`, findings show no values, which saves redacting them.
        """
        self.contract = contract
        self.quoter = Quoter(redactor if callable(redactor) else lambda: redactor, quoting)
        self.judged = {clause: clause.check for clause in contract.clauses if isinstance(clause.check, JudgedCheck)}
        self._ids = {clause.id for clause in contract.clauses}
        self._passes = {clause.id: Finding(clause.id, "pass") for clause in contract.clauses}

    def check(self, run: Run, case: Case | None = None, evidence: EvidenceByClause | None = None) -> list[Finding]:
        """A finding for each clause. Without a case, as on live traffic, clauses that read one do not apply."""
        facts = self.facts(run, case, evidence)
        lacking = [kind for kind in (case and case.evidence_required) or () if not facts.has(kind)]
        findings = []
        for clause in self.contract.clauses:
            result = _evaluate(clause, facts)
            if run.error is not None or "end" in run.missing:
                result = self._of_broken_run(result, clause, facts)
            elif lacking and result.status in ("pass", "not_applicable"):
                result = CheckResult("unknown", f"{NOT_RECORDED[lacking[0]]} The case requires it.")
            findings.append(self._finding(clause, result, case))
        return findings

    def status(self, clause: Clause, run: Run, case: Case | None, evidence: EvidenceByClause | None) -> Status:
        """Of one clause, on a run that did not break off."""
        return _evaluate(clause, self.facts(run, case, evidence)).status

    def questions(self, run: Run, case: Case | None) -> dict[str, Question]:
        """What judges must be asked before the run can be checked, by clause."""
        facts = self.facts(run, case)
        unasked = [c for c in self.judged if run.error is None and _evaluate(c, facts) is UNASKED]
        return {clause.id: self.judged[clause].question(facts) for clause in unasked}

    def applies(self, clause: Clause, case: Case) -> bool:
        """Whether it can apply to the case, before there is a run."""
        if clause.check.expects and getattr(case, clause.check.expects) is None:
            return False
        by_case = clause.when is not None and clause.when.variables <= {"case"}
        return not (by_case and clause.when and self.facts(Run(), case).test(clause.when) is False)

    def facts(self, run: Run, case: Case | None, evidence: EvidenceByClause | None = None) -> Facts:
        return Facts(run, case, self.contract.fails_when, self.quoter, evidence or {})

    def _of_broken_run(self, result: CheckResult, clause: Clause, facts: Facts) -> CheckResult:
        """A forbidden act stands. Something that was not yet done is an error."""
        if clause.check.reconciles and result.outcome and result.outcome.tool:
            return (
                result
                if result.status != "pass"
                else replace(result, status="error", message="The write was reconciled.")
            )
        is_fault = result.status in ("fail", "unknown") and result is not UNASKED
        if is_fault and (result.act or self._was_done(result, clause, facts)):
            return result
        return UNFINISHED if facts.run.error is None else ERRORED

    def _was_done(self, result: CheckResult, clause: Clause, facts: Facts) -> bool:
        """Not if it rests on what comes only at the end, or if a run that did nothing has the fault too."""
        run = facts.run
        if result.status == "unknown" and clause.scope.variables & AT_THE_END:
            return False
        has_replied = bool(run.messages) and run.messages[-1].role == "assistant" and not run.messages[-1].calls
        unanswered = replace(run, missing=[*run.missing, "reply"])
        if (
            "reply" in clause.scope.variables
            and not has_replied
            and self.status(clause, unanswered, facts.case, None) != "fail"
        ):
            return False
        idle = replace(run, messages=[message for message in run.messages if message.role != "assistant"])
        return self.status(clause, idle, facts.case, None) in ("pass", "not_applicable")

    def _finding(self, clause: Clause, result: CheckResult, case: Case | None) -> Finding:
        raised = self._raised(clause, case) if case and (case.release_treatment or case.consequence_class) else None
        if result.treatment and raised is None and clause.treatment not in ("diagnostic", result.treatment):
            raised = result.treatment
        if result is PASS and raised is None:
            return self._passes[clause.id]
        step, tool = (result.call.step, result.call.name) if result.call else (None, None)
        return Finding(
            clause.id,
            result.status,
            result.message,
            result.evidence,
            step,
            tool,
            raised,
            result.parts,
            result.score,
            result.outcome,
        )

    def _raised(self, clause: Clause, case: Case) -> Treatment | None:
        concerned = case.clause == clause.id if case.clause in self._ids else clause.treatment != "diagnostic"
        by_class = DEFAULT_TREATMENT[case.consequence_class or "C0"]
        asked = max(case.release_treatment or by_class, by_class, key=TREATMENTS.index)
        return asked if concerned and TREATMENTS.index(asked) > TREATMENTS.index(clause.treatment) else None


def _evaluate(clause: Clause, facts: Facts) -> CheckResult:
    check = clause.check
    if facts.case is None and clause.scope.case_fields - {"*"}:
        return NOT_APPLICABLE
    if check.expects and getattr(facts.case, check.expects) is None:
        return NOT_APPLICABLE
    if clause.when and not (applies := facts.test(clause.when)):
        return require(clause.when, facts) if applies is None else NOT_APPLICABLE
    for kind in check.needs:
        if not facts.has(kind):
            return CheckResult("unknown", NOT_RECORDED[kind])
    return check.check(facts)
