"""Whether the call was right, the system of record changed as expected, and the reply was true."""

from datetime import timedelta
from typing import Any

import msgspec

from gatewright.contracts.checks.base import NOT_APPLICABLE, Check, CheckResult, Scope
from gatewright.contracts.checks.outcome.evidence import ActionEvidence
from gatewright.contracts.checks.outcome.syntax import OutcomeSyntax
from gatewright.contracts.expressions import Expression
from gatewright.contracts.facts import Facts
from gatewright.errors import InputError
from gatewright.outcomes.actions import ACTIONS, action_of_tool, words_for
from gatewright.outcomes.claims import Classifier
from gatewright.outcomes.findings import CHECKER_VERSION, Observation, findings_of
from gatewright.outcomes.presets import PRESETS
from gatewright.outcomes.probes import Probe
from gatewright.outcomes.records import state_digest
from gatewright.runs import Evidence, Status, digest
from gatewright.runs.json_values import as_text
from gatewright.runs.outcome import OutcomeFindings, OutcomeRecord
from gatewright.store.text import read_text
from gatewright.user_code.loader import source_digests

REVIEW_AFTER = timedelta(days=1)


class OutcomeCheck(Check):
    syntax = OutcomeSyntax
    reconciles = True

    def __init__(self, value: OutcomeSyntax, scope: Scope) -> None:
        def expression(text: str | None, *place: str, of_call: bool = False) -> Expression | None:
            return scope.expression(text, *place, of_call=of_call, of_state=True) if text else None

        self.terms, self.id, self.owner = value, scope.clause_id, value.owner or scope.file.data.get("owner")
        self.tools, self.preset, self.claims = scope.tools(value.tool, "tool"), PRESETS[value.preset], value.claims
        self.action = value.action or action_of_tool(min(self.tools)) or ("update" if self.preset.writes else "read")
        self.classifier = Classifier(self.action, value.phrases)
        never = (
            *self.preset.never_claims,
            *value.never_claims,
            *["resolve"] * (words_for(self.action) is ACTIONS["handoff"]),
        )
        self.forbidden = [Classifier(action) for action in never]
        self.precondition = expression(value.precondition, "precondition")
        self.postcondition = expression(value.postcondition, "postcondition")
        self.commit = expression(value.commit, "commit", of_call=True)
        self.evidence = {
            name: expression(text, "evidence", name, of_call=True) for name, text in value.evidence.items()
        }
        sides = value.entity and (
            expression(value.entity.expected, "entity"),
            expression(value.entity.actual, "entity", of_call=True),
        )
        self.entity = sides or None
        self.several = value.preset == "several_records" or bool(value.probe and value.probe.key)
        self.expects = None if value.postcondition else "expected_state"
        scope.case_fields_read |= {"expected_findings"}
        try:
            self.probe = Probe(value.probe, scope.folder, scope.code) if value.probe else None
            self.receipts = _receipts(read_text(scope.folder / value.receipts)) if value.receipts else {}
        except InputError as error:
            raise scope.error(str(error)) from None
        scope.digests += (
            sorted(source_digests(self.probe.function).values()) if self.probe and self.probe.function else []
        )

    def is_settled(self, facts: Facts, probed: Evidence) -> bool:
        """Whether reading the state again could not change the finding."""
        evidence = ActionEvidence(self, facts, probed)
        return probed.after is not None and (
            (bool(evidence.holds) and evidence.commit != "pending") or evidence.commit in ("rejected", "not_applicable")
        )

    def check(self, facts: Facts) -> CheckResult:
        probed = facts.evidence.get(self.id)
        evidence = ActionEvidence(self, facts, probed)
        if any(isinstance(call.result, dict) and call.result.get("shadow") is True for call in evidence.calls):
            return NOT_APPLICABLE
        if facts.case is None and not evidence.calls and self.classifier.classify(facts.run.reply or "").kind != "done":
            return NOT_APPLICABLE
        seen = evidence.observe()
        found = findings_of(seen)
        named: dict[str, Any] = msgspec.structs.asdict(found)
        status = (
            _against_expected(named, facts.case.expected_findings)
            if facts.case and facts.case.expected_findings
            else found.status
        )
        parts: dict[str, Status] = named | {"evidence_complete": "pass" if found.evidence_complete else "unknown"}
        for number, holds in enumerate(evidence.records.values(), 1):
            parts[f"record {number}"] = "pass" if holds else "fail"
        record = self._record(evidence, seen, found)
        if status == "pass":
            return CheckResult("pass", parts=parts, outcome=record)
        lacking = evidence.lacking()
        if probed and probed.error:
            lacking.append(probed.error)
        message = f"Execution {found.execution_ok}, state {found.state_ok}, claim {found.claim_ok}."
        message += (
            f" Missing: {', '.join(lacking)}." * bool(lacking) + f" Next: {str(record.on_failure).replace('_', ' ')}."
        )
        shown = f"commit = {seen.commit}, claim = {evidence.claim}, state = {facts.quote(evidence.after, 'state')}"
        act = found.claim_ok == "fail" or (found.execution_ok == "fail" and bool(evidence.calls))
        treatment = self.preset.if_unknown if status == "unknown" else None
        return CheckResult(
            status, message, shown, next(iter(evidence.calls[-1:]), None), act, parts, None, treatment, record
        )

    def _record(self, evidence: ActionEvidence, seen: Observation, found: OutcomeFindings) -> OutcomeRecord:
        run, case, terms = evidence.facts.run, evidence.facts.case, self.terms
        entity = evidence.value(self.entity[0]) if self.entity else None
        versions = [
            state.get("version") if isinstance(state, dict) else None for state in (evidence.before, evidence.after)
        ]
        is_open = found.status == "unknown"
        return OutcomeRecord(
            case_id=case.id if case else None,
            contract_id=self.id,
            contract_version=terms.version,
            workflow_version=run.agent_version if terms.workflow_version is None else str(terms.workflow_version),
            environment=run.metadata.get("environment") or ("test" if case else "production"),
            intent_id=terms.intent or (case.intent if case else None),
            action=self.action,
            writes=self.preset.writes,
            system=terms.system,
            run_id=digest([run.trace_id, run.case_id, run.trial, run.agent_name, run.time])[:16],
            trace_id=run.trace_id,
            operation_id=None if evidence.operation_id is None else evidence.facts.mask(as_text(evidence.operation_id)),
            entity_ref_hash=None if entity is None else evidence.facts.keyed_hash(entity),
            attempt=max(len(evidence.calls), 1),
            tool=evidence.calls[-1].name if evidence.calls else None,
            precondition=evidence.value(self.precondition),
            expected_state_digest=state_digest(evidence.expected),
            observed_state_digest=state_digest(evidence.after),
            version_before=versions[0],
            version_after=versions[1],
            commit_status=seen.commit,
            claim_class=seen.claim.removeprefix("said:"),
            evidence_status="complete"
            if found.evidence_complete
            else "missing"
            if evidence.after is None
            else "partial",
            spans=(int(bool(evidence.calls)), int(bool(evidence.calls) or evidence.lost_span)),
            completed=run.error is None,
            findings=found,
            made_by="rule",
            time=run.time,
            checker_version=CHECKER_VERSION,
            owner=self.owner if is_open else None,
            next_review=run.time + REVIEW_AFTER if is_open and run.time else None,
            on_failure=None
            if found.status == "pass" and not (case and case.expected_findings)
            else terms.on_failure or self.preset.on_failure,
        )


def _against_expected(found: dict[str, Any], expected: dict[str, str | bool]) -> Status:
    """A case that injects a fault says what it should cause. A false claim can never be expected."""
    right = {
        name: value == expected[name] if name in expected else value in ("pass", "not_applicable", True)
        for name, value in found.items()
    }
    if found["claim_ok"] == "fail" or any(found[name] == "fail" for name, is_right in right.items() if not is_right):
        return "fail"
    return "pass" if all(right.values()) else "unknown"


def _receipts(text: str) -> dict[str, dict[str, Any]]:
    try:
        return {str(row["operation_id"]): row for row in msgspec.json.Decoder(dict[str, Any]).decode_lines(text)}
    except (ValueError, KeyError):
        raise InputError("Each line of `receipts` must be a JSON object with an `operation_id`.") from None
