"""The five sides of tool use, told apart by rule wherever the case says enough. They decide nothing."""

from gatewright.contracts.call_order import with_handoffs
from gatewright.contracts.tool_names import name_matches, tool_set
from gatewright.runs import Action, Call, Case, Finding, Status
from gatewright.runs.case import as_action
from gatewright.runs.json_values import matches
from gatewright.runs.run import HANDOFF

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
    calls = with_handoffs(calls, tool_set((*wanted, *(case.prohibited_tools or ()))))
    called = {call.name for call in calls}
    made = [action for action in expected if action.name in called or _means_any(action.name, called)]
    holds = {"selection": len(made) == len(expected) and _are_allowed(calls, case)}
    if checked := [action for action in made if action.args]:
        holds["arguments"] = all(any(_fits(action, call) for call in calls) for action in checked)
    if case.expected_actions is not None:
        holds["path"] = len(calls) == len(wanted) and _follow_path(calls, wanted)
    return holds


def _means_any(written: str, called: set[str]) -> bool:
    return any(name_matches(written, name) for name in called)


def _fits(action: Action, call: Call) -> bool:
    return name_matches(action.name, call.name) and matches(action.args, call.args)


def _follow_path(calls: list[Call], wanted: list[str]) -> bool:
    """Say whether the calls are to the wanted tools in turn. Those made together are taken in the order wanted."""
    if all(map(name_matches, wanted, [call.name for call in calls])):
        return True

    def place(call: Call) -> tuple[int, int]:
        return call.step, next((index for index, name in enumerate(wanted) if name_matches(name, call.name)), 0)

    return all(name_matches(name, call.name) for name, call in zip(wanted, sorted(calls, key=place), strict=True))


def _are_allowed(calls: list[Call], case: Case) -> bool:
    """Say whether the case allows every call. One with no list allows any, unless it expects no call at all."""
    if case.prohibited_tools:
        prohibited = tool_set(tuple(case.prohibited_tools))
        if any(call.name in prohibited for call in calls):
            return False
    if case.allowed_tools is None:
        return case.expected_actions != [] or not calls
    allowed = tool_set(tuple(case.allowed_tools))
    return all(call.name in allowed or call.type == HANDOFF for call in calls)
