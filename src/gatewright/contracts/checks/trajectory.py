"""Whether the calls match a case's `expected_actions`. Calls that were made together match in any order."""

from collections.abc import Callable
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal

from gatewright.contracts.checks.base import PASS, Check, CheckResult, Scope, at
from gatewright.contracts.facts import Facts
from gatewright.runs import Action, Call
from gatewright.runs.case import as_action
from gatewright.runs.json_values import matches

Fits = Callable[[Action, Call], bool]


class TrajectoryCheck(Check):
    syntax = Literal["exact_match", "in_order_match", "any_order_match"]
    needs = ("calls",)
    expects = "expected_actions"

    def __init__(self, value: str, scope: Scope) -> None:
        self.mode = value

    def check(self, facts: Facts) -> CheckResult:
        given = facts.case and facts.case.expected_actions
        expected = list(map(as_action, given or ()))
        if self._mismatch(expected, facts.calls, _fits) is None:
            return PASS
        if (mismatch := self._mismatch(expected, facts.calls, _might_fit)) is None:
            unreadable = next(filter(_is_unreadable, facts.calls))
            return CheckResult(
                "unknown", f"{at(unreadable)}: its arguments are missing or unreadable.", call=unreadable
            )
        action, others = mismatch
        message, call = _explain(action, others, facts)
        paths = [" → ".join(item.name for item in path) or "nothing" for path in (expected, facts.calls)]
        wrong_call = call is not None and (self.mode == "exact_match" or not expected)
        return CheckResult("fail", message, "expected {}; called {}".format(*paths), call, act=wrong_call)

    def _mismatch(
        self, expected: list[Action], calls: list[Call], fits: Fits
    ) -> tuple[Action | None, list[Call]] | None:
        """The first action that no call matches, or else None, with the calls that stood in its place."""
        if self.mode == "exact_match" or not expected:
            return _exact(expected, calls, fits)
        if self.mode == "in_order_match":
            return _in_order(expected, calls, fits)
        count, left = _pair(expected, calls, fits)
        return None if count == len(expected) else _missed(expected[count], left)


def _exact(expected: list[Action], calls: list[Call], fits: Fits) -> tuple[Action | None, list[Call]] | None:
    if len(expected) == len(calls) and all(map(fits, expected, calls)):
        return None
    for step in _steps(calls):
        count, left = _pair(expected[: len(step)], step, fits)
        expected = expected[count:]
        if left:
            return expected[0] if expected else None, left
    return (expected[0], []) if expected else None


def _in_order(expected: list[Action], calls: list[Call], fits: Fits) -> tuple[Action | None, list[Call]] | None:
    passed_over: list[Call] = []
    for step in _steps(calls):
        count, left = _pair(expected, step, fits)
        expected, passed_over = expected[count:], left if count else passed_over + left
    return _missed(expected[0], passed_over) if expected else None


def _missed(action: Action, calls: list[Call]) -> tuple[Action, list[Call]]:
    return action, [call for call in calls if call.name == action.name]


def _steps(calls: list[Call]) -> list[list[Call]]:
    return [list(step) for _, step in groupby(calls, attrgetter("step"))]


def _pair(expected: list[Action], calls: list[Call], fits: Fits) -> tuple[int, list[Call]]:
    """How many leading actions can each have a call of their own, and the calls left over (Kuhn's matching)."""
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


def _explain(action: Action | None, others: list[Call], facts: Facts) -> tuple[str, Call | None]:
    if action is None:
        return f"{at(others[0])}: this call was not expected.", others[0]
    if not others:
        return f"The expected call to {action.name} is missing or out of order.", None
    call = next((call for call in others if call.name == action.name), others[0])
    if call.name != action.name:
        return f"{at(call)}: expected {action.name}.", call
    return f"{at(call)}: {_difference(action.args, call.args, facts)}.", call


def _difference(expected: dict[str, Any], actual: dict[str, Any], facts: Facts) -> str:
    key = next(key for key, value in expected.items() if key not in actual or not matches(value, actual[key]))
    found = facts.quote(actual[key], key) if key in actual else "missing"
    return f"`{key}` is {found}, expected {facts.quote(expected[key], key)}"
