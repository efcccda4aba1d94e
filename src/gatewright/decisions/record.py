"""The decision record. It holds references and the values that clauses looked at, never a conversation."""

from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from gatewright.runs import Finding, Status, Usage
from gatewright.runs.case import Class, Treatment
from gatewright.runs.result import Result

FORMAT = 1
Verdict = Literal["PASS", "REVIEW", "BLOCK"]
CaseStatus = Literal["failed", "errored", "unknown", "passed"]
"""From the worst to the best."""
EXIT_CODES: dict[Verdict, int] = {"PASS": 0, "BLOCK": 1, "REVIEW": 3}


class Reason(Struct, kw_only=True, gc=False):
    treatment: Literal["block", "review"]
    kind: Literal["clause", "must_pass", "drop", "unscored", "pass_rate", "grip", "judge", "weakened"]
    clause: str | None = None
    dimension: str | None = None
    consequence: Class | None = msgspec.field(default=None, name="class")
    case_id: str | None = None
    trial: int | None = None
    status: Status | None = None
    evidence: str | None = None
    message: str
    baseline_too: bool | None = None
    """Whether the baseline does not pass the clause on that case either."""


class AgentInfo(Struct, kw_only=True):
    agent: str
    version: str | None = None
    digest: str | None = None
    """Of all that is known to decide its answers. None if a change to it could go unseen."""
    definition: str | None = None
    files: dict[str, str] = {}
    """With `definition`, which is known before it runs, the project's files that it read tell `trigger` of a change."""
    live: bool = False


class SideSummary(AgentInfo, kw_only=True):
    trials: int
    retried: int
    pass_rate: float
    pass_k: list[float]
    cases: dict[CaseStatus, int]
    unscored: int
    flaky: int
    """Cases with both a passing and a failing first-round trial."""
    usage: Usage | None = None
    """Totals over all trials."""


class Comparison(Struct, kw_only=True):
    drop: float
    interval: tuple[float, float]
    p_value: float
    worse: int
    better: int
    paired: int
    """Cases that were scored on both sides."""
    paired_drop: float
    """The drop on those cases, after any confirmation. This is what is held against the tolerance."""
    tolerance: float
    detectable_drop: float | None
    method: Literal["shuffle", "rerun"]
    sweeps: int = 1


class ClauseSummary(Struct, kw_only=True):
    id: str
    consequence: Class = msgspec.field(name="class")
    treatment: Treatment
    says: str | None = None
    dimension: str | None = None
    check: str
    candidate: dict[Status, int]
    baseline: dict[Status, int] | None = None
    mean_score: dict[str, float] = {}
    parts: dict[str, dict[Status, int]] = {}
    """The candidate's counts for each named part of the finding."""


class IntentSummary(Struct):
    intent: str
    cases: int
    candidate: float
    baseline: float | None


class CaseExample(Struct):
    case_id: str
    intent: str | None
    outcome: CaseStatus
    tools: list[str]
    findings: list[Finding]


class Versioned(Struct, kw_only=True):
    version: int | float | str | None = None
    digest: str


class ContractInfo(Versioned, kw_only=True):
    id: str
    owner: str | None = None


class DatasetInfo(Versioned, kw_only=True):
    name: str


class Signoff(Struct, kw_only=True):
    format: int = FORMAT
    decision_id: str
    approved: bool
    reviewer: str
    reason: str
    time: datetime
    inputs: str
    """The digest of the decision's contract, dataset, evaluators and agents."""
    reasons: list[str]


class Decision(Result, kw_only=True):
    format: int = FORMAT
    id: str
    decision: Verdict
    time: datetime
    reasons: list[Reason]
    notes: list[str] = []
    candidate: SideSummary
    baseline: SideSummary | None = None
    comparison: Comparison | None = None
    clauses: list[ClauseSummary]
    never_applied: list[str] = []
    intents: list[IntentSummary] = []
    samples: list[CaseExample] = []
    outcomes: list[dict[str, Any]] = []
    """The outcome metrics, where the contract has `outcome` clauses."""
    tool_use: dict[str, dict[Status, int]] = {}
    """The candidate's counts for each of the five sides of tool use."""
    coverage_gaps: list[str] = []
    contract: ContractInfo
    dataset: DatasetInfo | None = None
    evaluators: dict[str, Any]
    shards: list[str] = []
    """The work store's keys of the trials."""
    signoff: Signoff | None = None
    """An earlier answer to a REVIEW of the same inputs and reasons."""

    @property
    def exit_code(self) -> int:
        return 0 if self.signoff and self.signoff.approved else EXIT_CODES[self.decision]
