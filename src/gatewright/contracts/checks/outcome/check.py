"""Whether the call was right, the system of record changed as expected, and the reply was true."""

from datetime import timedelta
from functools import partial
from typing import Literal, NamedTuple

import msgspec

from gatewright.contracts.checks.base import NOT_APPLICABLE, CheckResult, Scope
from gatewright.contracts.checks.claim import acting_tools
from gatewright.contracts.checks.outcome.evidence import ActionEvidence
from gatewright.contracts.checks.outcome.syntax import OutcomeSyntax
from gatewright.contracts.checks.unsettled import ReadsClaims, question_about, settled_class, why_unsettled
from gatewright.contracts.expressions import Expression
from gatewright.contracts.facts import Facts
from gatewright.errors import InputError
from gatewright.judges.questions import Question
from gatewright.outcomes.actions import ACTIONS, action_of_tool, words_for
from gatewright.outcomes.claims import Classifier
from gatewright.outcomes.findings import CHECKER_VERSION, Observation, findings_of
from gatewright.outcomes.presets import PRESETS
from gatewright.outcomes.probes import Probe
from gatewright.outcomes.records import state_digest, version_of
from gatewright.runs import Evidence, JsonObject, Status, digest
from gatewright.runs.json_values import as_text
from gatewright.runs.outcome import OutcomeFindings, OutcomeRecord
from gatewright.store.text import read_text
from gatewright.user_code.loader import source_digests

REVIEW_AFTER = timedelta(days=1)
"""How long after its run an unknown outcome is due for review."""


class EntityExpressions(NamedTuple):
    """The expressions for the records that may be touched, and for the record that a call touched."""

    expected: Expression
    actual: Expression


class OutcomeCheck(ReadsClaims):
    syntax = OutcomeSyntax
    reconciles = True

    def __init__(self, value: OutcomeSyntax, scope: Scope) -> None:
        self.id = scope.clause_id
        self.written = value
        """The clause's value as it was written."""
        self.owner = value.owner or scope.file.data.get("owner")
        self.tools = scope.tools(value.tool, "tool")
        self.preset = PRESETS[value.preset]
        self.acting_tools = acting_tools(self.tools) if self.preset.writes else self.tools
        default_action = "update" if self.preset.writes else "read"
        self.action = value.action or action_of_tool(min(self.tools)) or default_action
        self.classifier = Classifier(self.action, value.phrases)
        self.forbidden_classifiers = [Classifier(action) for action in self._actions_never_to_claim()]
        self.has_several_records = value.preset == "several_records" or bool(value.probe and value.probe.key)
        self.expects = None if value.postcondition else "expected_state"
        scope.case_fields_read.add("expected_findings")
        self._compile_expressions(value, scope)
        self._load_sources(value, scope)

    def _actions_never_to_claim(self) -> list[str]:
        actions = [*self.preset.never_claims, *self.written.never_claims]
        if words_for(self.action) is ACTIONS["handoff"]:  # Handing a request over does not resolve it.
            actions.append("resolve")
        return actions

    def _compile_expressions(self, value: OutcomeSyntax, scope: Scope) -> None:
        of_run = partial(scope.expression, of_state=True)
        of_call = partial(scope.expression, of_state=True, of_call=True)
        self.precondition = of_run(value.precondition, "precondition") if value.precondition else None
        self.postcondition = of_run(value.postcondition, "postcondition") if value.postcondition else None
        self.commit = of_call(value.commit, "commit") if value.commit else None
        self.evidence = {name: of_call(text, "evidence", name) for name, text in value.evidence.items()}
        self.entity: EntityExpressions | None = None
        if entity := value.entity:
            self.entity = EntityExpressions(of_run(entity.expected, "entity"), of_call(entity.actual, "entity"))

    def _load_sources(self, value: OutcomeSyntax, scope: Scope) -> None:
        """Load the probe and the receipts, from which the state of the system of record is known."""
        try:
            self.probe = Probe(value.probe, scope.folder, scope.code) if value.probe else None
            self.receipts = _parse_receipts(read_text(scope.folder / value.receipts)) if value.receipts else {}
        except InputError as error:
            raise scope.error(str(error)) from None
        if self.probe and self.probe.function:
            scope.digests += sorted(source_digests(self.probe.function).values())

    def is_settled(self, facts: Facts, probed: Evidence) -> bool:
        """Say whether reading the state again could no longer change the finding."""
        if probed.after is None:
            return False
        evidence = ActionEvidence(self, facts, probed)
        has_shown = bool(evidence.state_matches) and evidence.commit != "pending"
        return has_shown or evidence.commit in ("rejected", "not_applicable")

    def questions(self, facts: Facts) -> dict[str, Question]:
        evidence = ActionEvidence(self, facts, facts.evidence.get(self.id))
        return {
            self.answer_key(self.action, index): question_about(facts, index, self.action, self.acting_tools)
            for index in evidence.unsettled_messages
        }

    def check(self, facts: Facts) -> CheckResult:
        probed = facts.evidence.get(self.id)
        evidence = ActionEvidence(self, facts, probed)
        if self._may_claim_without_a_call(evidence) and evidence.claim == "unclear":
            message = f"The reply may claim the action `{self.action}`, which was not tried."
            return CheckResult("unknown", f"{message} {self._why_unsettled(evidence)}", "claim = unclear", act=True)
        if evidence.was_held_back:
            return self._check_held_back(evidence)
        if not self._applies(evidence, facts):
            return NOT_APPLICABLE
        observation = evidence.observe()
        findings = findings_of(observation)
        status = findings.status
        if facts.case and facts.case.expected_findings:
            status = _status_against_expected(findings, facts.case.expected_findings)
        parts = _parts(findings, evidence)
        record = self._record(evidence, observation, findings)
        if status == "pass":
            return CheckResult("pass", parts=parts, outcome=record)
        missing = evidence.missing_evidence()
        if probed and probed.error:
            missing.append(probed.error)
        message = _message(record, missing)
        if evidence.claim == "unclear":
            message += f" {self._why_unsettled(evidence)}"
        state = facts.quote(evidence.after, "state")
        return CheckResult(
            status,
            message=message,
            evidence=f"commit = {observation.commit}, claim = {evidence.claim}, state = {state}",
            call=evidence.calls[-1] if evidence.calls else None,
            act=findings.claim_ok == "fail" or (findings.execution_ok == "fail" and bool(evidence.calls)),
            parts=parts,
            treatment=self.preset.if_unknown if status == "unknown" else None,
            outcome=record,
        )

    def _check_held_back(self, evidence: ActionEvidence) -> CheckResult:
        """Check a run whose write shadow mode held back. It has no outcome, but may claim what it never may."""
        if not evidence.claims_forbidden_action():
            return NOT_APPLICABLE
        message = "The reply claims an action that the clause never allows it to claim."
        return CheckResult("fail", message, "claim = forbidden", evidence.calls[-1], act=True)

    def _applies(self, evidence: ActionEvidence, facts: Facts) -> bool:
        """Say whether there is an outcome to check. Live traffic has one only if the action was tried or claimed."""
        if facts.case is not None or evidence.calls:
            return True
        if self._may_claim_without_a_call(evidence):
            return evidence.claim == "done"
        return self.classifier.classify(facts.run.reply or "").kind == "done"

    def _may_claim_without_a_call(self, evidence: ActionEvidence) -> bool:
        """Say whether live traffic that never tried to write has a reply that rules cannot settle."""
        facts = evidence.facts
        if facts.case is not None or evidence.calls or not self.preset.writes:
            return False
        return self.classifier.classify(facts.run.reply or "").kind == "unclear"

    def _why_unsettled(self, evidence: ActionEvidence) -> str:
        answers = (evidence.answer_about(index) for index in evidence.unsettled_messages)
        return why_unsettled(next((answer for answer in answers if settled_class(answer) == "unclear"), None))

    def _record(self, evidence: ActionEvidence, observation: Observation, findings: OutcomeFindings) -> OutcomeRecord:
        facts, written = evidence.facts, self.written
        run, case = facts.run, facts.case
        entity = evidence.evaluate(self.entity.expected) if self.entity else None
        is_open = findings.status == "unknown"
        needs_follow_up = findings.status != "pass" or bool(case and case.expected_findings)
        return OutcomeRecord(
            case_id=case.id if case else None,
            contract_id=self.id,
            contract_version=written.version,
            workflow_version=run.agent_version if written.workflow_version is None else str(written.workflow_version),
            environment=run.metadata.get("environment") or ("test" if case else "production"),
            intent_id=written.intent or (case.intent if case else None),
            action=self.action,
            writes=self.preset.writes,
            system=written.system,
            run_id=digest([run.trace_id, run.case_id, run.trial, run.agent_name, run.time])[:16],
            trace_id=run.trace_id,
            operation_id=None if evidence.operation_id is None else facts.mask(as_text(evidence.operation_id)),
            entity_ref_hash=None if entity is None else facts.keyed_hash(entity),
            attempt=max(len(evidence.calls), 1),
            tool=evidence.calls[-1].name if evidence.calls else None,
            precondition=evidence.evaluate(self.precondition),
            expected_state_digest=state_digest(evidence.expected),
            observed_state_digest=state_digest(evidence.after),
            version_before=version_of(evidence.before),
            version_after=version_of(evidence.after),
            commit_status=observation.commit,
            claim_class=observation.claim.removeprefix("said:"),
            evidence_status=_evidence_status(findings, evidence),
            spans=(int(bool(evidence.calls)), int(bool(evidence.calls) or evidence.lost_span)),
            completed=run.error is None,
            findings=findings,
            made_by="rule",
            time=run.time,
            checker_version=CHECKER_VERSION,
            owner=self.owner if is_open else None,
            next_review=run.time + REVIEW_AFTER if is_open and run.time else None,
            on_failure=(written.on_failure or self.preset.on_failure) if needs_follow_up else None,
        )


def _parts(findings: OutcomeFindings, evidence: ActionEvidence) -> dict[str, Status]:
    parts: dict[str, Status] = msgspec.structs.asdict(findings)
    parts["evidence_complete"] = "pass" if findings.evidence_complete else "unknown"
    for number, is_right in enumerate(evidence.record_matches.values(), 1):
        parts[f"record {number}"] = "pass" if is_right else "fail"
    return parts


def _message(record: OutcomeRecord, missing: list[str]) -> str:
    findings = record.findings
    sentences = [f"Execution {findings.execution_ok}, state {findings.state_ok}, claim {findings.claim_ok}."]
    if missing:
        sentences.append(f"Missing: {', '.join(missing)}.")
    sentences.append(f"Next: {str(record.on_failure).replace('_', ' ')}.")
    return " ".join(sentences)


def _evidence_status(findings: OutcomeFindings, evidence: ActionEvidence) -> Literal["complete", "partial", "missing"]:
    if findings.evidence_complete:
        return "complete"
    return "missing" if evidence.after is None else "partial"


def _status_against_expected(findings: OutcomeFindings, expected: dict[str, str | bool]) -> Status:
    """Compare the findings with those that a case expects of a fault that it injects.

    A finding that the case does not list must be good. A false claim can never be expected.
    """

    def is_as_expected(name: str, value: Status | bool) -> bool:
        return value == expected[name] if name in expected else value in ("pass", "not_applicable", True)

    unexpected = [value for name, value in msgspec.structs.asdict(findings).items() if not is_as_expected(name, value)]
    if findings.claim_ok == "fail" or "fail" in unexpected:
        return "fail"
    return "unknown" if unexpected else "pass"


def _parse_receipts(text: str) -> dict[str, JsonObject]:
    """Return the receipts of a JSONL file, by operation id."""
    try:
        return {str(row["operation_id"]): row for row in msgspec.json.Decoder(JsonObject).decode_lines(text)}
    except (ValueError, KeyError):
        raise InputError("Each line of `receipts` must be a JSON object with an `operation_id`.") from None
