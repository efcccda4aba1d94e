"""Checks that are CEL conditions on the run or on its calls."""

from msgspec import Struct

from gatewright.contracts.checks.base import NOT_APPLICABLE, PASS, Check, CheckResult, Scope, Text, ToolNames, at
from gatewright.contracts.expressions import Expression
from gatewright.contracts.facts import Facts
from gatewright.runs import Call


def require(expression: Expression, facts: Facts, call: Call | None = None) -> CheckResult:
    holds = facts.test(expression, call)
    if holds:
        return PASS
    message = f"{f'{at(call)}: ' if call else ''}`{expression.brief}` "
    evidence = facts.looked_at(expression, call)
    if holds is None:
        return CheckResult("unknown", message + "cannot be evaluated.", evidence, call)
    return CheckResult("fail", message + "is false.", evidence, call)


class RequireCheck(Check):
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
    syntax = EachCallSyntax
    needs = ("calls",)

    def __init__(self, value: EachCallSyntax, scope: Scope) -> None:
        self.tools = scope.tools(value.tool, "tool") if value.tool else None
        self.where = scope.expression(value.where, "where", of_call=True) if value.where else None
        self.condition = scope.expression(value.require, "require", of_call=True)

    def check(self, facts: Facts) -> CheckResult:
        worst = NOT_APPLICABLE
        for call in facts.calls:
            if self.tools is None or call.name in self.tools:
                result = self._check_call(call, facts)
                if result.status == "fail":
                    return result
                if worst.status != "unknown" and result is not NOT_APPLICABLE:
                    worst = result
        return worst

    def _check_call(self, call: Call, facts: Facts) -> CheckResult:
        if self.where and not (applies := facts.test(self.where, call)):
            return require(self.where, facts, call) if applies is None else NOT_APPLICABLE
        return require(self.condition, facts, call)


class MustCallSyntax(Struct, forbid_unknown_fields=True):
    tool: ToolNames
    where: Text | None = None


class MustCallCheck(Check):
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
