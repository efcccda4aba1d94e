"""The record that an `outcome` clause leaves of one action."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from gatewright.runs.json_values import Json
from gatewright.runs.status import Status

Commit = Literal["committed", "rejected", "pending", "unknown", "not_applicable"]
"""What became of a write."""


class OutcomeFindings(Struct, frozen=True):
    """Whether the call was right, the state is right, the user was told the truth, and the evidence is whole."""

    execution_ok: Status
    state_ok: Status
    claim_ok: Status
    evidence_complete: bool

    @property
    def status(self) -> Status:
        statuses = self.execution_ok, self.state_ok, self.claim_ok
        if "fail" in statuses:
            return "fail"
        return "unknown" if "unknown" in statuses or not self.evidence_complete else "pass"


class OutcomeRecord(Struct, kw_only=True, omit_defaults=True):
    """One action and its findings. It holds digests of states, never the states, and is read without a contract."""

    case_id: str | None
    contract_id: str
    contract_version: int | str
    workflow_version: str | None
    environment: Json
    intent_id: str | None
    action: str
    writes: bool
    system: str | None
    run_id: str
    trace_id: str | None
    operation_id: str | None
    entity_ref_hash: str | None
    attempt: int
    tool: str | None
    precondition: Json
    expected_state_digest: str | None
    observed_state_digest: str | None
    version_before: Json
    version_after: Json
    commit_status: Commit
    claim_class: str
    evidence_status: Literal["complete", "partial", "missing"]
    spans: tuple[int, int]
    """How many of the required tool spans are there, and how many were expected."""
    completed: bool
    findings: OutcomeFindings
    made_by: Literal["rule", "judge"]
    time: datetime | None
    checker_version: int
    owner: str | None = None
    next_review: datetime | None = None
    on_failure: str | None = None
