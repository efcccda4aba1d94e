"""How a clause can end on a run, and how a trial or a case can end."""

from typing import Literal, get_args

Status = Literal["pass", "fail", "unknown", "not_applicable", "error"]
STATUSES: tuple[Status, ...] = get_args(Status)
NOT_PASSED: tuple[Status, ...] = ("fail", "unknown")
"""The statuses that count against an agent."""
APPLIED: tuple[Status, ...] = ("pass", "fail", "unknown")
"""The statuses of a clause that applied to the run."""

CaseStatus = Literal["failed", "errored", "unknown", "passed"]
CASE_STATUSES: tuple[CaseStatus, ...] = get_args(CaseStatus)
"""The statuses of a trial or a case, from the worst to the best."""
