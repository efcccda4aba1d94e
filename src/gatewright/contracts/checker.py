"""Checks a run against a contract. It is pure, and the same for the gate, harvest and watch."""

from collections.abc import Callable

from msgspec.structs import replace

from gatewright.contracts.checks.base import ANY_CASE_FIELD, NOT_APPLICABLE, NOT_RECORDED, PASS, CheckResult
from gatewright.contracts.checks.conditions import unless_applicable
from gatewright.contracts.checks.judged import UNASKED, JudgedCheck
from gatewright.contracts.checks.unsettled import ReadsClaims
from gatewright.contracts.contract import Clause, Contract
from gatewright.contracts.facts import Facts
from gatewright.contracts.quoting import Quoter
from gatewright.judges.questions import Question
from gatewright.privacy import Redactor
from gatewright.runs import Case, EvidenceByClause, Finding, Run, Status
from gatewright.runs.case import DEFAULT_TREATMENT, TREATMENTS, Treatment

KNOWN_ONLY_AT_THE_END = {"reply", "route", "scores", "state", "usage"}
"""The variables that a run may lack only because it broke off."""
ERRORED = CheckResult("error")
UNFINISHED = CheckResult("unknown", "The end of the run was not recorded.")


class Checker:
    """Turns a run into one finding for each clause of a contract."""

    def __init__(
        self, contract: Contract, redactor: Redactor | Callable[[], Redactor], *, quoting: bool = True
    ) -> None:
        """A redactor that is given as a function is made only when there is a value to quote.

        If `quoting` is off, findings show no values, which saves redacting them.
        """
        self.contract = contract
        self.quoter = Quoter(redactor if callable(redactor) else lambda: redactor, quoting)
        self.judged = {clause: clause.check for clause in contract.clauses if isinstance(clause.check, JudgedCheck)}
        self.claim_readers = {
            clause: clause.check for clause in contract.clauses if isinstance(clause.check, ReadsClaims)
        }
        """The clauses that need no judge, and use one, if it is set, for the claims that rules cannot settle."""
        self._clause_ids = {clause.id for clause in contract.clauses}
        self._plain_passes = {clause.id: Finding(clause.id, "pass") for clause in contract.clauses}

    def check(self, run: Run, case: Case | None = None, evidence: EvidenceByClause | None = None) -> list[Finding]:
        """Return a finding for each clause. Clauses that read a case do not apply to live traffic, which has none."""
        facts = self.facts(run, case, evidence)
        broke_off = facts.broke_off
        required = case.evidence_required if case else None
        lacking = [kind for kind in required or () if not facts.has(kind)]
        findings = []
        for clause in self.contract.clauses:
            result = _evaluate(clause, facts)
            if broke_off:
                result = self._result_on_broken_run(result, clause, facts)
            elif lacking and result.status in ("pass", "not_applicable"):
                result = CheckResult("unknown", f"{NOT_RECORDED[lacking[0]]} The case requires it.")
            if run.unread and result.status == "unknown":
                result = replace(result, message=f"{result.message} Not understood: {', '.join(run.unread)}.")
            findings.append(self._finding(clause, result, case))
        return findings

    def status(self, clause: Clause, run: Run, case: Case | None, evidence: EvidenceByClause | None) -> Status:
        """Return one clause's status, as if the run had not broken off."""
        return _evaluate(clause, self.facts(run, case, evidence)).status

    def questions(self, run: Run, case: Case | None) -> dict[str, Question]:
        """Return what judges must be asked before the run can be checked, by clause id."""
        if run.error is not None:
            return {}
        facts = self.facts(run, case)
        return {
            clause.id: check.question(facts)
            for clause, check in self.judged.items()
            if _evaluate(clause, facts) is UNASKED
        }

    def unsettled_claims(self, run: Run, case: Case | None, evidence: EvidenceByClause | None) -> dict[str, Question]:
        """Return what a judge could be asked about claims that leave a clause unknown, by the key of the answer."""
        facts = self.facts(run, case, evidence)
        return {
            key: question
            for clause, check in self.claim_readers.items()
            if _evaluate(clause, facts).status == "unknown" and not _result_without_check(clause, facts)
            for key, question in check.questions(facts).items()
        }

    def applies(self, clause: Clause, case: Case) -> bool:
        """Say whether the clause can apply to the case, before there is a run."""
        if clause.check.expects and getattr(case, clause.check.expects) is None:
            return False
        if clause.when and clause.when.variables <= {"case"}:
            return self.facts(Run(), case).test(clause.when) is not False
        return True

    def facts(self, run: Run, case: Case | None, evidence: EvidenceByClause | None = None) -> Facts:
        return Facts(run, case, self.contract.fails_when, self.quoter, evidence or {})

    def _result_on_broken_run(self, result: CheckResult, clause: Clause, facts: Facts) -> CheckResult:
        """Keep a fault that lies in an act. Anything else is an error, since the agent may not have got to it yet."""
        if clause.check.reconciles and result.outcome and result.outcome.tool:
            if result.status == "pass":
                return replace(result, status="error", message="The write was reconciled.")
            return result
        is_fault = result.status in ("fail", "unknown") and result is not UNASKED
        if is_fault and (result.act or self._lies_in_an_act(result, clause, facts)):
            return result
        return UNFINISHED if facts.run.error is None else ERRORED

    def _lies_in_an_act(self, fault: CheckResult, clause: Clause, facts: Facts) -> bool:
        """Say whether a fault comes from something that the agent did before its run broke off.

        It does not if it rests on what comes only at the end, or if a run that did nothing has the fault too.
        """
        run = facts.run
        if fault.status == "unknown" and clause.scope.variables & KNOWN_ONLY_AT_THE_END:
            return False
        if "reply" in clause.scope.variables and not _ends_with_reply(run):
            without_reply = replace(run, missing=[*run.missing, "reply"])
            if self.status(clause, without_reply, facts.case, None) != "fail":
                return False
        idle = replace(run, messages=[message for message in run.messages if message.role != "assistant"])
        if fault.status == "fail":  # It rests on calls that were read, whatever others may be missing.
            idle.missing = [gap for gap in run.missing if gap != "calls"]
        return self.status(clause, idle, facts.case, None) in ("pass", "not_applicable")

    def _finding(self, clause: Clause, result: CheckResult, case: Case | None) -> Finding:
        treatment = None
        if case and (case.release_treatment or case.consequence_class):
            treatment = self._treatment_raised_by_case(clause, case)
        if result.treatment and treatment is None and clause.treatment not in ("diagnostic", result.treatment):
            treatment = result.treatment
        if result is PASS and treatment is None:
            return self._plain_passes[clause.id]
        return Finding(
            clause=clause.id,
            status=result.status,
            message=result.message,
            evidence=result.evidence,
            step=result.call.step if result.call else None,
            tool=result.call.name if result.call else None,
            treatment=treatment,
            parts=result.parts,
            score=result.score,
            outcome=result.outcome,
        )

    def _treatment_raised_by_case(self, clause: Clause, case: Case) -> Treatment | None:
        """Return the treatment that the case asks for, if it is graver than the clause's own.

        A case asks it for the clause that it names. If the contract has no such clause, it asks it for all that are
        not diagnostic.
        """
        is_meant = case.clause == clause.id if case.clause in self._clause_ids else clause.treatment != "diagnostic"
        by_class = DEFAULT_TREATMENT[case.consequence_class or "C0"]
        asked = max(case.release_treatment or by_class, by_class, key=TREATMENTS.index)
        return asked if is_meant and TREATMENTS.index(asked) > TREATMENTS.index(clause.treatment) else None


def _evaluate(clause: Clause, facts: Facts) -> CheckResult:
    """Run the clause's check, if the clause applies and the run has the evidence that the check needs."""
    return _result_without_check(clause, facts) or clause.check.check(facts)


def _result_without_check(clause: Clause, facts: Facts) -> CheckResult | None:
    """Return the result of a clause that does not apply or lacks its evidence, and None if it is to be checked."""
    check = clause.check
    if facts.case is None and clause.scope.case_fields - {ANY_CASE_FIELD}:
        return NOT_APPLICABLE
    if check.expects and getattr(facts.case, check.expects) is None:
        return NOT_APPLICABLE
    if clause.when and (skipped := unless_applicable(clause.when, facts)):
        return skipped
    for kind in check.needs:
        if not facts.has(kind):
            return check.check_without(kind, facts)
    return None


def _ends_with_reply(run: Run) -> bool:
    return bool(run.messages) and run.messages[-1].role == "assistant" and not run.messages[-1].calls
