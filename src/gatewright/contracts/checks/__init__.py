"""Every built-in check, by its key in a clause. The contract's syntax and its JSON Schema come from this table."""

from gatewright.contracts.checks.arguments import ValidArgumentsCheck
from gatewright.contracts.checks.base import Check
from gatewright.contracts.checks.calls import (
    AllowedToolsCheck,
    ForbiddenToolsCheck,
    MaxCallsCheck,
    MaxParallelCallsCheck,
    OrderCheck,
)
from gatewright.contracts.checks.claim import ClaimCheck
from gatewright.contracts.checks.conditions import EachCallCheck, MustCallCheck, RequireCheck
from gatewright.contracts.checks.judged import FoundryCheck, JudgeCheck
from gatewright.contracts.checks.outcome.check import OutcomeCheck
from gatewright.contracts.checks.python import PythonCheck
from gatewright.contracts.checks.reply import ReplyCheck, RouteCheck
from gatewright.contracts.checks.trajectory import TrajectoryCheck

CHECKS: dict[str, type[Check]] = {
    "require": RequireCheck,
    "each_call": EachCallCheck,
    "must_call": MustCallCheck,
    "forbidden_tools": ForbiddenToolsCheck,
    "allowed_tools": AllowedToolsCheck,
    "route": RouteCheck,
    "order": OrderCheck,
    "max_calls": MaxCallsCheck,
    "max_parallel_calls": MaxParallelCallsCheck,
    "trajectory": TrajectoryCheck,
    "valid_arguments": ValidArgumentsCheck,
    "reply": ReplyCheck,
    "claim": ClaimCheck,
    "outcome": OutcomeCheck,
    "judge": JudgeCheck,
    "foundry": FoundryCheck,
    "python": PythonCheck,
}
