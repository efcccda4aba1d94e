"""The five sides of tool use, told apart by rule wherever the case says enough. They decide nothing."""

from gatewright.runs import Call, Case, Finding, Status
from gatewright.runs.case import as_action
from gatewright.runs.json_values import matches

SIDES = ("selection", "arguments", "technical_success", "use_of_result", "path")


def tool_use(calls: list[Call] | None, case: Case, claims: list[Finding]) -> dict[str, Status]:
    """Return the status of each side that applies. `claims` are the findings of the `claim` and `outcome` clauses."""
    if calls is None:
        return dict.fromkeys(SIDES, "unknown")
    sides: dict[str, Status] = {}
    if calls:
        sides["technical_success"] = _technical_success(calls)
    if case.expected_actions is not None or case.allowed_tools is not None or case.prohibited_tools:
        for side, holds in _against_case(calls, case).items():
            sides[side] = "pass" if holds else "fail"
    if use_of_result := _use_of_result(claims):
        sides["use_of_result"] = use_of_result
    return sides


def _technical_success(calls: list[Call]) -> Status:
    outcomes = {call.ok for call in calls}
    if False in outcomes:
        return "fail"
    return "unknown" if None in outcomes else "pass"


def _use_of_result(claims: list[Finding]) -> Status | None:
    """Say whether what the agent told the user was true, or return None if no clause on claims applied."""
    statuses = {(finding.parts or {}).get("claim_ok", finding.status) for finding in claims} - {"not_applicable"}
    if not statuses:
        return None
    if "fail" in statuses:
        return "fail"
    return "pass" if statuses == {"pass"} else "unknown"


def _against_case(calls: list[Call], case: Case) -> dict[str, bool]:
    """Say whether the selection, arguments and path are right, for those of which the case says enough."""
    expected = list(map(as_action, case.expected_actions or ()))
    wanted = [action.name for action in expected]
    called = {call.name for call in calls}
    holds = {"selection": set(wanted) <= called <= _allowed_tools(case, called)}
    if checked := [action for action in expected if action.args and action.name in called]:
        holds["arguments"] = all(any(c.name == a.name and matches(a.args, c.args) for c in calls) for a in checked)
    if case.expected_actions is not None:
        # Calls that were made together have no order, so they are taken in the order expected.
        ordered = sorted(calls, key=lambda call: (call.step, wanted.index(call.name) if call.name in wanted else 0))
        holds["path"] = [call.name for call in ordered] == wanted
    return holds


def _allowed_tools(case: Case, called: set[str]) -> set[str]:
    """Return the tools that the case allows. One with no list allows any, unless it expects no call at all."""
    if case.allowed_tools is not None:
        allowed = set(case.allowed_tools)
    else:
        allowed = set() if case.expected_actions == [] else called
    return allowed - set(case.prohibited_tools or ())
