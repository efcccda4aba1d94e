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
    noting_near_misses,
    step_and_tool,
)
from gatewright.contracts.expressions import Expression
from gatewright.contracts.facts import Facts
from gatewright.runs import Call


def require(condition: Expression, facts: Facts, call: Call | None = None) -> CheckResult:
    """Pass if the condition holds. Otherwise say whether it is false or unknown, and which values it read."""
    holds = facts.test(condition, call)
    return PASS if holds else _not_met(condition, holds, facts, call)


def _not_met(condition: Expression, holds: bool | None, facts: Facts, call: Call | None) -> CheckResult:
    subject = f"{step_and_tool(call)}: `{condition.brief}`" if call else f"`{condition.brief}`"
    evidence = facts.looked_at(condition, call)
    if holds is None:
        return CheckResult(
            "unknown", f"{subject} cannot be evaluated. {facts.why_unknown(condition, call)}", evidence, call
        )
    return CheckResult("fail", f"{subject} is false.", evidence, call)


def unless_applicable(guard: Expression, facts: Facts, call: Call | None = None) -> CheckResult | None:
    """Return None if a `when` or `where` holds. A false one is not applicable, and any other is unknown."""
    holds = facts.test(guard, call)
    if holds is None:
        return _not_met(guard, holds, facts, call)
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
    fails_on_what_was_read = True

    def __init__(self, value: EachCallSyntax, scope: Scope) -> None:
        self.tools = scope.tools(value.tool, "tool") if value.tool else None
        self.where = scope.expression(value.where, "where", of_call=True) if value.where else None
        self.condition = scope.expression(value.require, "require", of_call=True)

    def check(self, facts: Facts) -> CheckResult:
        if self.tools is None:
            return self._check_calls(facts.calls_read, facts)
        return noting_near_misses(self._check_calls(facts.calls_to(self.tools), facts), self.tools, facts)

    def _check_calls(self, calls: list[Call], facts: Facts) -> CheckResult:
        """Return the first failure, or else the first call that is unknown."""
        result = NOT_APPLICABLE
        for call in calls:
            applies = facts.test(self.where, call) if self.where else True
            if applies is False:
                continue
            holds = facts.test(self.condition, call) if applies else None
            if holds is False:
                return _not_met(self.condition, holds, facts, call)
            if result.status != "unknown":
                untold = self.where if self.where and not applies else self.condition
                result = PASS if holds else _not_met(untold, holds, facts, call)
        return result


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
        calls = facts.calls_to(self.tools)
        if not calls:
            called = ", ".join(dict.fromkeys(call.name for call in facts.attempts)) or "nothing"
            return CheckResult("fail", f"{' or '.join(sorted(self.tools))} was never called.", f"called {called}")
        if self.where is None:
            return PASS
        results = [require(self.where, facts, call) for call in calls]
        return min(results, key=lambda result: ("pass", "unknown", "fail").index(result.status))
