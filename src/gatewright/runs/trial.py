"""A trial is one attempt at a case, with a finding for each clause."""

from collections.abc import Iterator, Sequence
from typing import Literal, Protocol, TypeVar

from msgspec import Struct

from gatewright.runs.case import Treatment
from gatewright.runs.evidence import EvidenceByClause
from gatewright.runs.outcome import OutcomeRecord
from gatewright.runs.run import Run, Source, Usage
from gatewright.runs.status import CaseStatus, Status

Side = Literal["candidate", "baseline"]


class HasTreatment(Protocol):
    """A clause, either as a contract has it or as a decision's record sums it up."""

    @property
    def treatment(self) -> Treatment: ...


AnyClause = TypeVar("AnyClause", bound=HasTreatment)


class Finding(Struct, omit_defaults=True, frozen=True, gc=False):
    """How one clause ended on one run. Its text is safe to store and show."""

    clause: str
    status: Status
    message: str | None = None
    evidence: str | None = None
    """The values that the clause looked at."""
    step: int | None = None
    tool: str | None = None
    treatment: Treatment | None = None
    """This is set only where it differs from the clause's own, as when the case raises it."""
    parts: dict[str, Status] | None = None
    """How each named part of the check ended, such as each dimension of a rubric."""
    score: float | None = None
    outcome: OutcomeRecord | None = None
    """The record that an `outcome` clause leaves."""

    def effective_treatment(self, clause: HasTreatment) -> Treatment:
        """Say what the finding does to a decision: what its case or preset asks for, or else what its clause does."""
        return self.treatment or clause.treatment

    def can_decide(self, clause: HasTreatment) -> bool:
        """Say whether the finding has any weight in a decision. A diagnostic one is only reported."""
        return self.effective_treatment(clause) != "diagnostic"


def paired(clauses: Sequence[AnyClause], findings: Sequence[Finding]) -> Iterator[tuple[AnyClause, Finding]]:
    """Pair each clause with its finding. A run's findings are always in the order of the contract's clauses."""
    return zip(clauses, findings, strict=True)


class Trial(Struct, kw_only=True, gc=False):
    """One attempt at a case. A live trial holds its run; one that was read from a file holds a reference."""

    side: Side
    case_id: str
    trial: int = 0
    """The trial's number among those of its case and side, from 0, reruns included."""
    sweep: int = 0
    """This is 1 if the first sweep over the cases left the comparison in doubt, so that all were run again."""
    rerun: int = 0
    """Which rerun of its sweep this is, or 0 for the sweep's own trial."""
    retried: bool = False
    """This attempt errored and another took its place. It can still block, but counts in no rate."""
    stray: bool = False
    """The dataset has no such case. The trial can still block, but counts in no rate."""
    absent: bool = False
    """The trial stands for a case of which the recorded file has no run."""
    intent: str | None = None
    must_pass: bool = False
    error: str | None = None
    findings: list[Finding] = []
    """There is one for each clause, in the contract's order."""
    tools: list[str] = []
    """The names of the tools called, in order."""
    tool_use: dict[str, Status] = {}
    usage: Usage | None = None
    evidence: EvidenceByClause | None = None
    run: Run | None = None
    source: Source | None = None

    @property
    def first_round(self) -> bool:
        """Whether the trial counts in the pass rate."""
        return not (self.sweep or self.rerun or self.retried or self.stray)

    def status(self, clauses: Sequence[HasTreatment]) -> CaseStatus:
        """Sum up the trial by its worst finding that is not diagnostic."""
        statuses = {finding.status for clause, finding in paired(clauses, self.findings) if finding.can_decide(clause)}
        if "fail" in statuses:
            return "failed"
        if self.error or "error" in statuses:
            return "errored"
        return "unknown" if "unknown" in statuses else "passed"
