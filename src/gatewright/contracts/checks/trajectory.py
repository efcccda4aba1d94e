"""Whether the calls match a case's `expected_actions`. Calls that were made together match in any order."""

from collections.abc import Callable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from gatewright.contracts.checks.base import PASS, Check, CheckResult, Scope, step_and_tool
from gatewright.contracts.facts import Facts
from gatewright.runs import Action, Call, JsonObject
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
        if self._mismatch(expected, facts.calls, _fits) is None:
            return PASS
        mismatch = self._mismatch(expected, facts.calls, _might_fit)
        if mismatch is None:
            unreadable = next(filter(_is_unreadable, facts.calls))
            message = f"{step_and_tool(unreadable)}: its arguments are missing or unreadable."
            return CheckResult("unknown", message, call=unreadable)
        message, call = _explain(mismatch, facts)
        evidence = f"expected {_path(expected)}; called {_path(facts.calls)}"
        is_wrong_call = call is not None and (self.mode == "exact_match" or not expected)
        return CheckResult("fail", message, evidence, call, act=is_wrong_call)

    def _mismatch(self, expected: list[Action], calls: list[Call], fits: Fits) -> Mismatch | None:
        if self.mode == "exact_match" or not expected:
            return _exact_mismatch(expected, calls, fits)
        if self.mode == "in_order_match":
            return _in_order_mismatch(expected, calls, fits)
        count, left_over = _pair(expected, calls, fits)
        return None if count == len(expected) else _missed(expected[count], left_over)


def _exact_mismatch(expected: list[Action], calls: list[Call], fits: Fits) -> Mismatch | None:
    if len(expected) == len(calls) and all(map(fits, expected, calls)):
        return None
    for step in _steps(calls):
        count, left_over = _pair(expected[: len(step)], step, fits)
        expected = expected[count:]
        if left_over:
            return Mismatch(expected[0] if expected else None, left_over)
    return Mismatch(expected[0], []) if expected else None


def _in_order_mismatch(expected: list[Action], calls: list[Call], fits: Fits) -> Mismatch | None:
    since_last_match: list[Call] = []
    for step in _steps(calls):
        count, left_over = _pair(expected, step, fits)
        expected = expected[count:]
        since_last_match = left_over if count else since_last_match + left_over
    return _missed(expected[0], since_last_match) if expected else None


def _missed(action: Action, calls: list[Call]) -> Mismatch:
    """Return the mismatch of an action that no call fits, with the calls that were at least to the right tool."""
    return Mismatch(action, [call for call in calls if call.name == action.name])


def _path(items: Sequence[Action | Call]) -> str:
    return " → ".join(item.name for item in items) or "nothing"


def _steps(calls: list[Call]) -> list[list[Call]]:
    return [list(step) for _, step in groupby(calls, attrgetter("step"))]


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
    return action.name == call.name and (not action.args or matches(action.args, call.args))


def _might_fit(action: Action, call: Call) -> bool:
    return _fits(action, call) or (action.name == call.name and _is_unreadable(call))


def _is_unreadable(call: Call) -> bool:
    return not isinstance(call.args, dict)


def _explain(mismatch: Mismatch, facts: Facts) -> tuple[str, Call | None]:
    """Return a message, and the call at fault if there is one."""
    action, others = mismatch
    if action is None:
        return f"{step_and_tool(others[0])}: this call was not expected.", others[0]
    if not others:
        return f"The expected call to {action.name} is missing or out of order.", None
    call = next((call for call in others if call.name == action.name), others[0])
    if call.name != action.name:
        return f"{step_and_tool(call)}: expected {action.name}.", call
    return f"{step_and_tool(call)}: {_difference(action.args, call.args, facts)}.", call


def _difference(expected: JsonObject, actual: JsonObject, facts: Facts) -> str:
    key = next(key for key, value in expected.items() if key not in actual or not matches(value, actual[key]))
    given = facts.quote(actual[key], key) if key in actual else "missing"
    return f"`{key}` is {given}, expected {facts.quote(expected[key], key)}"
