"""Every kind of check, by its key in a clause. The contract's syntax and its JSON Schema come from this table."""

from gatewright.contracts.checks.answer import Reply, Route
from gatewright.contracts.checks.arguments import ValidArguments
from gatewright.contracts.checks.base import Check
from gatewright.contracts.checks.calls import AllowedTools, ForbiddenTools, MaxCalls, MaxParallelCalls, Order
from gatewright.contracts.checks.claim import Claim
from gatewright.contracts.checks.conditions import EachCall, MustCall, Require
from gatewright.contracts.checks.function import Python
from gatewright.contracts.checks.judged import FoundryEvaluator, Judge
from gatewright.contracts.checks.outcome import Outcome
from gatewright.contracts.checks.trajectory import Trajectory

CHECKS: dict[str, type[Check]] = {
    "require": Require,
    "each_call": EachCall,
    "must_call": MustCall,
    "forbidden_tools": ForbiddenTools,
    "allowed_tools": AllowedTools,
    "route": Route,
    "order": Order,
    "max_calls": MaxCalls,
    "max_parallel_calls": MaxParallelCalls,
    "trajectory": Trajectory,
    "valid_arguments": ValidArguments,
    "reply": Reply,
    "claim": Claim,
    "outcome": Outcome,
    "judge": Judge,
    "foundry": FoundryEvaluator,
    "python": Python,
}
