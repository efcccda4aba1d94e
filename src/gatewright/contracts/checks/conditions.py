"""Checks that are CEL conditions on the run or on its calls."""

from msgspec import Struct

from gatewright.contracts.checks.base import (
    NOT_APPLICABLE,
    PASS,
    Check,
    CheckResult,
    Scope,
    Text,
    ToolNames,
    step_and_tool,
)
from gatewright.contracts.expressions import Expression
from gatewright.contracts.facts import Facts
from gatewright.runs import Call


def require(condition: Expression, facts: Facts, call: Call | None = None) -> CheckResult:
    """Pass if the condition holds. Otherwise say whether it is false or unknown, and which values it read."""
    holds = facts.test(condition, call)
    if holds:
        return PASS
    subject = f"{step_and_tool(call)}: `{condition.brief}`" if call else f"`{condition.brief}`"
    evidence = facts.looked_at(condition, call)
    if holds is None:
        return CheckResult("unknown", f"{subject} cannot be evaluated.", evidence, call)
    return CheckResult("fail", f"{subject} is false.", evidence, call)


def unless_applicable(guard: Expression, facts: Facts, call: Call | None = None) -> CheckResult | None:
    """Return None if a `when` or `where` holds. A false one is not applicable, and any other is unknown."""
    holds = facts.test(guard, call)
    if holds is None:
        return require(guard, facts, call)
    return None if holds else NOT_APPLICABLE


class RequireCheck(Check):
    """A condition holds for the run."""

    syntax = Text

    def __init__(self, value: str, scope: Scope) -> None:
        self.condition = scope.expression(value)

    def check(self, facts: Facts) -> CheckResult:
        return require(self.condition, facts)


class EachCallSyntax(Struct, forbid_unknown_fields=True, kw_only=True):
    tool: ToolNames | None = None
    where: Text | None = None
    require: Text


class EachCallCheck(Check):
    """A condition holds for every call that `tool` and `where` select."""

    syntax = EachCallSyntax
    needs = ("calls",)

    def __init__(self, value: EachCallSyntax, scope: Scope) -> None:
        self.tools = scope.tools(value.tool, "tool") if value.tool else None
        self.where = scope.expression(value.where, "where", of_call=True) if value.where else None
        self.condition = scope.expression(value.require, "require", of_call=True)

    def check(self, facts: Facts) -> CheckResult:
        worst_so_far = NOT_APPLICABLE
        for call in facts.calls:
            if self.tools is None or call.name in self.tools:
                result = self._check_call(call, facts)
                if result.status == "fail":
                    return result
                if worst_so_far.status != "unknown" and result is not NOT_APPLICABLE:
                    worst_so_far = result
        return worst_so_far

    def _check_call(self, call: Call, facts: Facts) -> CheckResult:
        if self.where and (skipped := unless_applicable(self.where, facts, call)):
            return skipped
        return require(self.condition, facts, call)


class MustCallSyntax(Struct, forbid_unknown_fields=True):
    tool: ToolNames
    where: Text | None = None


class MustCallCheck(Check):
    """At least one call to one of the tools was made, and meets `where`."""

    syntax = ToolNames | MustCallSyntax
    needs = ("calls",)

    def __init__(self, value: str | list[str] | MustCallSyntax, scope: Scope) -> None:
        value = value if isinstance(value, MustCallSyntax) else MustCallSyntax(value)
        self.tools = scope.tools(value.tool)
        self.where = scope.expression(value.where, "where", of_call=True) if value.where else None

    def check(self, facts: Facts) -> CheckResult:
        calls = [call for call in facts.calls if call.name in self.tools]
        if not calls:
            called = ", ".join(dict.fromkeys(call.name for call in facts.calls)) or "nothing"
            return CheckResult("fail", f"{' or '.join(sorted(self.tools))} was never called.", f"called {called}")
        if self.where is None:
            return PASS
        results = [require(self.where, facts, call) for call in calls]
        return min(results, key=lambda result: ("pass", "unknown", "fail").index(result.status))
