"""Checks on which tools were called, how often, and in what order. An attempt counts, even if it was refused."""

from collections import Counter
from itertools import pairwise
from typing import Annotated

from msgspec import Meta, Struct

from gatewright.contracts.checks.base import (
    FROM_CASE,
    PASS,
    Check,
    CheckResult,
    Scope,
    Text,
    ToolNames,
    noting_near_misses,
    step_and_tool,
)
from gatewright.contracts.facts import Facts
from gatewright.contracts.tool_names import ToolSet, fault_in_name, tool_set
from gatewright.contracts.tools import writing_tools
from gatewright.runs import Call


class _ToolListCheck(Check):
    """A check on a list of tools, which the clause gives or else leaves to each case."""

    needs = ("calls",)
    fails_on_what_was_read = True
    case_field: str
    """The field of a case that `from_case` reads."""

    def __init__(self, value: str | list[str], scope: Scope) -> None:
        self.expects = self.case_field if value in (FROM_CASE, [FROM_CASE]) else None
        self.tools = ToolSet() if self.expects else scope.tools(value)
        self.writing_tools = writing_tools(scope.contract_tools)

    def listed_tools(self, facts: Facts) -> ToolSet:
        if not self.expects:
            return self.tools
        names = tuple(getattr(facts.case, self.expects))
        if "writes" in names:
            names += tuple(self.writing_tools)
        return tool_set(names, self.writing_tools.listed)


class ForbiddenToolsCheck(_ToolListCheck):
    syntax = ToolNames
    case_field = "prohibited_tools"

    def check(self, facts: Facts) -> CheckResult:
        forbidden = self.listed_tools(facts)
        for call in facts.calls_to(forbidden):
            return CheckResult("fail", f"{step_and_tool(call)}: this tool is forbidden.", f"called {call.name}", call)
        if self.expects and (fault := self._fault_in_case(forbidden)):
            return CheckResult("unknown", f"The case's `prohibited_tools` cannot be checked. {fault}")
        return noting_near_misses(PASS, forbidden, facts)

    def _fault_in_case(self, forbidden: ToolSet) -> str | None:
        """Return a sentence on why one of a case's names forbids nothing, or None if each could match a tool."""
        if "writes" in forbidden.names and not self.writing_tools:
            return "It has `writes`, but no tool writes. Mark those that do with `writes: true` under `tools`."
        return next(filter(None, map(fault_in_name, sorted(forbidden.names - forbidden.listed))), None)


class AllowedToolsCheck(_ToolListCheck):
    syntax = Text | list[Text]
    case_field = "allowed_tools"

    def check(self, facts: Facts) -> CheckResult:
        allowed = self.listed_tools(facts)
        for call in facts.calls_read:
            if call.name not in allowed:
                evidence = f"allowed: {', '.join(sorted(allowed)) or 'none'}"
                return CheckResult("fail", f"{step_and_tool(call)}: this tool is not allowed.", evidence, call)
        return PASS


class OrderCheck(Check):
    """Each listed tool, if it is called at all, is first called in a later step than the one listed before it."""

    syntax = Annotated[list[ToolNames], Meta(min_length=2)]
    needs = ("calls",)

    def __init__(self, value: list[str | list[str]], scope: Scope) -> None:
        self.pairs = list(pairwise(scope.tools(tools, index) for index, tools in enumerate(value)))
        self.later_tools = ToolSet((name for _, second in self.pairs for name in second), scope.contract_tools or ())

    def check(self, facts: Facts) -> CheckResult:
        for first, second in self.pairs:
            calls = facts.calls_to(second)
            if calls and not _comes_after(calls[0], first, facts):
                call = calls[0]
                message = f"{step_and_tool(call)}: no {' or '.join(sorted(first))} came in an earlier step"
                if facts.has("history"):
                    return CheckResult("fail", f"{message}.", call=call)
                return CheckResult("unknown", f"{message}, but part of the conversation is missing.", call=call)
        return noting_near_misses(PASS, self.later_tools, facts)


def _comes_after(call: Call, tools: ToolSet, facts: Facts) -> bool:
    for other in facts.calls_to(tools):
        if other.step < call.step:  # This settles most runs, without the cost of putting their calls in order.
            return True
    return any(other.name in tools for other in facts.earlier(call, handoffs=tools))


class MaxCallsSyntax(Struct, forbid_unknown_fields=True, kw_only=True):
    tool: ToolNames | None = None
    count: Annotated[int, Meta(ge=0)]


class MaxCallsCheck(Check):
    syntax = MaxCallsSyntax
    needs = ("calls",)
    fails_on_what_was_read = True

    def __init__(self, value: MaxCallsSyntax, scope: Scope) -> None:
        self.tools = scope.tools(value.tool, "tool") if value.tool else None
        self.limit = value.count

    def check(self, facts: Facts) -> CheckResult:
        calls = facts.calls_to(self.tools) if self.tools else facts.calls_read
        if len(calls) <= self.limit:
            return noting_near_misses(PASS, self.tools, facts) if self.tools else PASS
        excess = calls[self.limit]
        return CheckResult(
            "fail", f"{step_and_tool(excess)}: over the limit of {self.limit}.", f"{len(calls)} calls", excess
        )


class MaxParallelCallsCheck(Check):
    """No step has more calls than the limit."""

    syntax = Annotated[int, Meta(ge=1)]
    needs = ("calls",)
    fails_on_what_was_read = True

    def __init__(self, value: int, scope: Scope) -> None:
        self.limit = value

    def check(self, facts: Facts) -> CheckResult:
        calls_in_step = Counter(call.step for call in facts.calls_read)
        for call in facts.calls_read:
            if calls_in_step[call.step] > self.limit:
                message = f"{step_and_tool(call)}: more than {self.limit} made together."
                return CheckResult("fail", message, f"{calls_in_step[call.step]} calls in one step", call)
        return PASS
