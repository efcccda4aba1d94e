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
ReasonTreatment = Literal["block", "review"]
ReasonKind = Literal["clause", "must_pass", "drop", "unscored", "pass_rate", "grip", "judge", "weakened"]
ComparisonMethod = Literal["shuffle", "rerun"]


class Reason(Struct, kw_only=True, gc=False):
    """One reason why a candidate may not ship as it is. A field that does not apply to the reason's kind is None."""

    treatment: ReasonTreatment
    """What the reason leads to: `block` makes the decision BLOCK, and `review` makes it at least REVIEW."""
    kind: ReasonKind
    """The rule that gave the reason.

    - `clause`: a `block` or `review` clause did not pass on a case.
    - `must_pass`: a must-pass case has no result, or did not pass a clause.
    - `drop`: the pass rate fell below the baseline's by more than the tolerance.
    - `unscored`: a case has no result, or too many of one side's cases have none.
    - `pass_rate`: there is no baseline, and the pass rate is under the contract's `min_pass_rate`.
    - `grip`: the contract may no longer see what the agent does, as when no clause applied.
    - `judge`: a judge is not to be trusted, as when it has never been calibrated.
    - `weakened`: the change loosens its own contract, cases or settings.
    """
    clause: str | None = None
    """The id of the clause concerned."""
    dimension: str | None = None
    """The heading that the contract gives that clause, such as "Authority"."""
    consequence: Class | None = msgspec.field(default=None, name="class")
    """The clause's class, from C0 (the mildest) to C3 (the gravest). Its key in JSON is `class`."""
    case_id: str | None = None
    trial: int | None = None
    """The trial's number among those of its case, from 0."""
    status: Status | None = None
    """How the clause or the trial ended: `fail`, `unknown` or `error`."""
    evidence: str | None = None
    """The values that the clause looked at, redacted, or the counts behind a drop."""
    message: str
    """What happened, in a sentence."""
    baseline_too: bool | None = None
    """Whether the baseline does not pass the clause on that case either."""


class AgentInfo(Struct, kw_only=True):
    """Which agent one side of a gate was."""

    agent: str
    version: str | None = None
    digest: str | None = None
    """A hash of all that is known to decide the agent's answers, or None if a change to the agent could go unseen."""
    definition: str | None = None
    """A hash of what is known about the agent before it runs. `trigger` compares it to notice a change."""
    files: dict[str, str] = {}
    """A hash of each project file that the agent read. `trigger` compares these too."""
    live: bool = False
    """Whether the gate ran the agent, rather than reading its recorded runs."""


class SideSummary(AgentInfo, kw_only=True):
    """How the candidate, or the baseline, did over all cases."""

    trials: int
    """How many trials were scored, reruns included. An attempt that was retried is not counted here."""
    retried: int
    """How many attempts errored and were made again."""
    pass_rate: float
    """The share of cases on which every `compare` clause that applies passed in the first round."""
    pass_k: list[float]
    """The chance that k trials of a case all pass, for k = 1, 2 and so on."""
    cases: dict[CaseStatus, int]
    """How many cases ended in each status."""
    unscored: int
    """How many cases have no trial that passed or failed for the pass rate."""
    flaky: int
    """How many cases have both a passing and a failing first-round trial."""
    usage: Usage | None = None
    """The tokens, cost and latency of all trials together."""


class Comparison(Struct, kw_only=True):
    """The candidate's pass rate against the baseline's. A drop is positive where the candidate is worse."""

    drop: float
    """The baseline's pass rate minus the candidate's, in the first round."""
    interval: tuple[float, float]
    """The 95% interval of `drop`."""
    p_value: float
    """The chance that noise alone makes the candidate look at least this much worse."""
    worse: int
    """How many cases the candidate did worse on, in the first round."""
    better: int
    """How many cases the candidate did better on, in the first round."""
    paired: int
    """How many cases were scored on both sides."""
    paired_drop: float
    """The drop on the paired cases, after any reruns. This is what is held against the tolerance."""
    tolerance: float
    detectable_drop: float | None
    """The smallest drop that would block four times in five, or None if there are too few cases for any to block."""
    method: ComparisonMethod
    """The test that was used: `rerun` for two live agents, and otherwise `shuffle`."""
    sweeps: int = 1
    """How often all cases were run: twice if the first sweep left the comparison in doubt."""


class ClauseSummary(Struct, kw_only=True):
    """One clause, and how often it ended in each status in each side's first round."""

    id: str
    consequence: Class = msgspec.field(name="class")
    treatment: Treatment
    says: str | None = None
    dimension: str | None = None
    check: str
    """The kind of check, such as `each_call`."""
    candidate: dict[Status, int]
    baseline: dict[Status, int] | None = None
    mean_score: dict[str, float] = {}
    """Each side's mean score, if the check gives scores."""
    parts: dict[str, dict[Status, int]] = {}
    """The candidate's counts for each named part of the finding."""


class IntentSummary(Struct):
    """Each side's pass rate on the cases of one intent."""

    intent: str
    cases: int
    candidate: float
    baseline: float | None


class CaseExample(Struct):
    """A case that is worth reading, with the tools that its worst trial called and the findings that did not pass."""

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
    """Which judge scored a clause."""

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
    """A named reviewer's answer to a REVIEW."""

    format: int = FORMAT
    decision_id: str
    approved: bool
    reviewer: str
    reason: str
    time: datetime
    inputs: str
    """The digest of the decision's contract, dataset, evaluators and agents."""
    reasons: list[str]
    """A key for each reason that the reviewer answered. The sign-off covers no other reason."""


class Decision(Result, kw_only=True, dict=True):
    """What a gate decided about a candidate, and why. `gate` and `load_decision` return one.

    Start with `decision` and `reasons`, or with `exit_code` in a script. The record holds no conversation:
    `trials()` reads those from the store. `to_dict()` gives what `gatewright gate --json` prints.
    """

    format: int = FORMAT
    """The version of the stored record's layout."""
    id: str
    """A unique name that starts with the time. Commands take it whole, or its start or end."""
    decision: Verdict
    """PASS if the candidate may ship, BLOCK if it must not, and REVIEW if a person has to decide."""
    time: datetime
    reasons: list[Reason]
    """Every reason for a BLOCK or a REVIEW, gravest first. A PASS has none."""
    notes: list[str] = []
    """Remarks that decide nothing, such as what the gate could not check."""
    candidate: SideSummary
    """How the new version did."""
    baseline: SideSummary | None = None
    """How the version in production did, if the gate had one."""
    comparison: Comparison | None = None
    """The test of whether the pass rate dropped, if there is a baseline."""
    clauses: list[ClauseSummary]
    """How each clause ended, in the contract's order."""
    never_applied: list[str] = []
    """The ids of the clauses that applied to none of the candidate's first-round trials."""
    intents: list[IntentSummary] = []
    """The pass rates for each intent that the cases name."""
    samples: list[CaseExample] = []
    """A few cases that did not pass, and a few that did."""
    outcomes: list[OutcomeMetrics] = []
    """The outcome metrics, where the contract has `outcome` clauses."""
    tool_use: dict[str, dict[Status, int]] = {}
    """The candidate's counts for each of the five sides of tool use. They decide nothing."""
    coverage_gaps: list[str] = []
    """Sentences that say what the dataset does not test."""
    contract: ContractInfo
    dataset: DatasetInfo | None = None
    """The dataset that was used, or None if recorded runs brought their own cases."""
    evaluators: Evaluators
    """The checks and judges that did the scoring."""
    shards: list[str] = []
    """The keys of the files in the work store that hold the trials."""
    signoff: Signoff | None = None
    """A reviewer's earlier answer to a REVIEW of the same inputs and reasons."""

    @property
    def exit_code(self) -> int:
        """The gate's exit code: 0 for PASS or an approved REVIEW, 1 for BLOCK, and 3 for any other REVIEW."""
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
