"""The decision record. It holds references and the values that clauses looked at, never a conversation."""

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from gatewright.errors import StoreError
from gatewright.outcomes.metrics import OutcomeMetrics
from gatewright.runs import Finding, Status, Trial, Usage
from gatewright.runs.case import Class, Treatment
from gatewright.runs.result import Result
from gatewright.runs.status import CaseStatus

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
Verdict = Literal["PASS", "REVIEW", "BLOCK"]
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


class JudgeInfo(Struct):
    name: str
    model: str | None
    digest: str
    """A hash of the rubric, the model's version, its parameters and the prompt."""


class Evaluators(Struct, kw_only=True, omit_defaults=True):
    """What did the scoring, beyond the contract's own file."""

    judges: dict[str, JudgeInfo] | None = None
    """The judge of each judged clause."""
    reports: list[str] | None = None
    """The links to Foundry's reports."""
    checks: str
    """A hash of the checks, and of the code and rubrics behind them."""
    digest: str
    """A hash of the checks and the judges together."""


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


class Decision(Result, kw_only=True, dict=True):
    """What a gate decided, and why. `decision` is PASS, REVIEW or BLOCK, and `reasons` has the gravest first."""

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
    outcomes: list[OutcomeMetrics] = []
    """The outcome metrics, where the contract has `outcome` clauses."""
    tool_use: dict[str, dict[Status, int]] = {}
    """The candidate's counts for each of the five sides of tool use."""
    coverage_gaps: list[str] = []
    contract: ContractInfo
    dataset: DatasetInfo | None = None
    evaluators: Evaluators
    shards: list[str] = []
    """The work store's keys of the trials."""
    signoff: Signoff | None = None
    """An earlier answer to a REVIEW of the same inputs and reasons."""

    @property
    def exit_code(self) -> int:
        return 0 if self.signoff and self.signoff.approved else EXIT_CODES[self.decision]

    def trials(self) -> list[Trial]:
        """Read the decision's trials from the store that it came from. A live trial's run is not redacted."""
        if (read := vars(self).get("read_trials")) is None:
            raise StoreError("This copy of the decision does not know its store. Open it with `load_decision`.")
        return list(read(self.shards))

    def to_pandas(self) -> "pd.DataFrame":
        """Return one row for each trial, with its status under each clause in a column `clause.ID`."""
        import pandas as pd

        return pd.DataFrame([_trial_row(trial, self.clauses) for trial in self.trials()])

    def read_trials_with(self, read: Callable[[list[str]], list[Trial]]) -> None:
        """Tell the decision how its shards are read. That is no part of the record."""
        vars(self)["read_trials"] = read


def _trial_row(trial: Trial, clauses: list[ClauseSummary]) -> dict[str, object]:
    return {
        **{name: getattr(trial, name) for name in ("side", "case_id", "trial", "first_round", "intent", "must_pass")},
        "status": trial.status(clauses),
        "error": trial.error,
        "tools": trial.tools,
        **msgspec.structs.asdict(trial.usage or Usage()),
        **{f"clause.{finding.clause}": finding.status for finding in trial.findings},
    }
