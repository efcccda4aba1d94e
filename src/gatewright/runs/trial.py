"""A trial is a run of a case, with a finding for each clause."""

from typing import Any, Literal

from msgspec import Struct

from gatewright.runs.case import Treatment
from gatewright.runs.run import Run, Source, Usage

Status = Literal["pass", "fail", "unknown", "not_applicable", "error"]
Side = Literal["candidate", "baseline"]


class Finding(Struct, omit_defaults=True, frozen=True, gc=False):
    """How one clause ended on one trial. Its text is safe to store and show."""

    clause: str
    status: Status
    message: str | None = None
    evidence: str | None = None
    """The values that the clause looked at."""
    step: int | None = None
    tool: str | None = None
    treatment: Treatment | None = None
    """Set where it differs from the clause's own, as when the case raises it."""
    parts: dict[str, Status] | None = None
    score: float | None = None
    outcome: dict[str, Any] | None = None
    """The record that an `outcome` clause leaves."""


class Trial(Struct, kw_only=True, gc=False):
    """One attempt at a case. A live trial holds its run; one that was read from a file holds a reference."""

    side: Side
    case_id: str
    trial: int = 0
    """Counts a case's trials on one side from 0, confirmation included."""
    sweep: int = 0
    """1 if the first sweep over the cases left the comparison in doubt and all were run again."""
    rerun: int = 0
    """0, or which confirmation rerun of its sweep this is."""
    retried: bool = False
    """This attempt errored and another took its place. It can still block, but counts in no rate."""
    stray: bool = False
    """The dataset has no such case. The trial can still block, but counts in no rate."""
    absent: bool = False
    """Stands for a case of which the recorded file has no run."""
    intent: str | None = None
    must_pass: bool = False
    error: str | None = None
    findings: list[Finding] = []
    """One for each clause, in the contract's order."""
    tools: list[str] = []
    """The names of the tools called, in order."""
    tool_use: dict[str, Status] = {}
    usage: Usage | None = None
    evidence: dict[str, Any] | None = None
    """What probes and judges gathered about the run, by clause id."""
    run: Run | None = None
    source: Source | None = None

    @property
    def first_round(self) -> bool:
        return not (self.sweep or self.rerun or self.retried or self.stray)
