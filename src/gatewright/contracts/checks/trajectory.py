"""Whether the calls match a case's `expected_actions`. Calls that were made together match in any order."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from gatewright.contracts.call_order import with_handoffs
from gatewright.contracts.checks.base import PASS, Check, CheckResult, Scope, step_and_tool
from gatewright.contracts.facts import Facts
from gatewright.contracts.scrubbed import holds_scrubbed, is_scrubbed
from gatewright.contracts.tool_names import name_matches, tool_set
from gatewright.runs import Action, Call, Json, JsonObject
from gatewright.runs.case import as_action
from gatewright.runs.json_values import matches

Fits = Callable[[Action, Call], bool]
"""A test of whether a call can be taken for an expected action."""


class Mismatch(NamedTuple):
    """The first place where the calls depart from what was expected."""

    action: Action | None
    """The action that no call matches, or None if there were calls after the last action."""
    calls: list[Call]
    """The calls that stood in the action's place."""


class TrajectoryCheck(Check):
    syntax = Literal["exact_match", "in_order_match", "any_order_match"]
    needs = ("calls",)
    expects = "expected_actions"

    def __init__(self, value: str, scope: Scope) -> None:
        self.mode = value

    def check(self, facts: Facts) -> CheckResult:
        written = facts.case.expected_actions if facts.case else None
        expected = list(map(as_action, written or ()))
        calls = facts.attempts
        if len(calls) != len(facts.calls_read):
            calls = with_handoffs(calls, tool_set(tuple(action.name for action in expected)))
        if len(expected) == len(calls) and self.mode == "exact_match" and all(map(_fits, expected, calls)):
            return PASS
        steps = [list(step) for _, step in groupby(calls, facts.order.rank)]
        if self._mismatch(expected, steps, _fits) is None:
            return PASS
        mismatch = self._mismatch(expected, steps, _might_fit)
        if mismatch is None:
            unreadable = next(call for call in calls if _is_unreadable(call) or holds_scrubbed(call.args))
            message = f"{step_and_tool(unreadable)}: its arguments are missing or unreadable."
            return CheckResult("unknown", message, call=unreadable)
        message, call = _explain(mismatch, facts)
        evidence = f"expected {_path(expected)}; called {_path(calls)}"
        is_wrong_call = call is not None and (self.mode == "exact_match" or not expected)
        return CheckResult("fail", message, evidence, call, act=is_wrong_call)

    def check_without(self, kind: str, facts: Facts) -> CheckResult:
        if facts.case and facts.case.expected_actions == [] and facts.calls_read:
            return self.check(facts)
        return super().check_without(kind, facts)

    def _mismatch(self, expected: list[Action], steps: list[list[Call]], fits: Fits) -> Mismatch | None:
        if self.mode == "exact_match" or not expected:
            return _exact_mismatch(expected, steps, fits)
        if self.mode == "in_order_match":
            return _in_order_mismatch(expected, steps, fits)
        count, left_over = _pair(expected, [call for step in steps for call in step], fits)
        return None if count == len(expected) else _missed(expected[count], left_over)


def _exact_mismatch(expected: list[Action], steps: list[list[Call]], fits: Fits) -> Mismatch | None:
    for step in steps:
        count, left_over = _pair(expected[: len(step)], step, fits)
        expected = expected[count:]
        if left_over:
            return Mismatch(expected[0] if expected else None, left_over)
    return Mismatch(expected[0], []) if expected else None


def _in_order_mismatch(expected: list[Action], steps: list[list[Call]], fits: Fits) -> Mismatch | None:
    since_last_match: list[Call] = []
    for step in steps:
        count, left_over = _pair(expected, step, fits)
        expected = expected[count:]
        since_last_match = left_over if count else since_last_match + left_over
    return _missed(expected[0], since_last_match) if expected else None


def _missed(action: Action, calls: list[Call]) -> Mismatch:
    """Return the mismatch of an action that no call fits, with the calls that were at least to the right tool."""
    return Mismatch(action, [call for call in calls if name_matches(action.name, call.name)])


def _path(items: Sequence[Action | Call]) -> str:
    return " → ".join(item.name for item in items) or "nothing"


def _pair(expected: list[Action], calls: list[Call], fits: Fits) -> tuple[int, list[Call]]:
    """Count the leading actions that can each have a call of their own, and list the calls left over.

    This is Kuhn's matching: an action may take another's call, if the other can move to a different one.
    """
    taken: dict[int, Action] = {}

    def place(action: Action, tried: set[int]) -> bool:
        for index in sorted(range(len(calls)), key=taken.__contains__):
            if index not in tried and fits(action, calls[index]):
                tried.add(index)
                if index not in taken or place(taken[index], tried):
                    taken[index] = action
                    return True
        return False

    count = next((number for number, action in enumerate(expected) if not place(action, set())), len(expected))
    return count, [call for index, call in enumerate(calls) if index not in taken]


def _fits(action: Action, call: Call) -> bool:
    if action.name != call.name and not name_matches(action.name, call.name):
        return False
    return not action.args or (matches(action.args, call.args) and not holds_scrubbed(action.args))


def _might_fit(action: Action, call: Call) -> bool:
    if not name_matches(action.name, call.name):
        return False
    return not action.args or _is_unreadable(call) or _might_match(action.args, call.args)


def _might_match(expected: Json, actual: Json) -> bool:
    """Say whether a value matches, if each of its scrubbed parts was what was expected."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(key in actual and _might_match(value, actual[key]) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(_might_match, expected, actual))
    return is_scrubbed(actual) or matches(expected, actual)


def _is_unreadable(call: Call) -> bool:
    return not isinstance(call.args, dict)


def _explain(mismatch: Mismatch, facts: Facts) -> tuple[str, Call | None]:
    """Return a message, and the call at fault if there is one."""
    action, others = mismatch
    if action is None:
        return f"{step_and_tool(others[0])}: this call was not expected.", others[0]
    if not others:
        return f"The expected call to {action.name} is missing or out of order.", None
    call = next((call for call in others if name_matches(action.name, call.name)), others[0])
    if not name_matches(action.name, call.name):
        return f"{step_and_tool(call)}: expected {action.name}.", call
    return f"{step_and_tool(call)}: {_difference(action.args, call.args, facts)}.", call


def _difference(expected: JsonObject, actual: JsonObject, facts: Facts) -> str:
    key = next(key for key, value in expected.items() if key not in actual or not _might_match(value, actual[key]))
    given = facts.quote(actual[key], key) if key in actual else "missing"
    return f"`{key}` is {given}, expected {facts.quote(expected[key], key)}"
