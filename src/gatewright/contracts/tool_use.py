"""The five sides of tool use, told apart by rule wherever the case says enough. They decide nothing."""

from gatewright.runs import Call, Case, Finding, Status
from gatewright.runs.case import as_action
from gatewright.runs.json_values import matches

SIDES = ("selection", "arguments", "technical_success", "use_of_result", "path")


def tool_use(calls: list[Call] | None, case: Case, claims: list[Finding]) -> dict[str, Status]:
    """The sides that apply. `claims` are the findings of the `claim` and `outcome` clauses."""
    if calls is None:
        return dict.fromkeys(SIDES, "unknown")
    names = [call.name for call in calls]
    holds: dict[str, bool | None] = {}
    if calls:
        outcomes = {call.ok for call in calls}
        holds["technical_success"] = False if False in outcomes else None if None in outcomes else True
    if case.expected_actions is not None or case.allowed_tools is not None or case.prohibited_tools:
        holds |= _against_case(calls, names, case)
    if told := {(finding.parts or {}).get("claim_ok", finding.status) for finding in claims} - {"not_applicable"}:
        holds["use_of_result"] = False if "fail" in told else True if told == {"pass"} else None
    return {side: "unknown" if value is None else "pass" if value else "fail" for side, value in holds.items()}


def _against_case(calls: list[Call], names: list[str], case: Case) -> dict[str, bool | None]:
    expected = list(map(as_action, case.expected_actions or ()))
    wanted = [action.name for action in expected]
    allowed = case.allowed_tools if case.allowed_tools is not None else [] if case.expected_actions == [] else names
    holds: dict[str, bool | None] = {
        "selection": set(wanted) <= set(names) <= set(allowed) - set(case.prohibited_tools or ())
    }
    if checked := [action for action in expected if action.args and action.name in names]:
        holds["arguments"] = all(any(c.name == a.name and matches(a.args, c.args) for c in calls) for a in checked)
    if case.expected_actions is not None:
        # Calls that were made together have no order, so they are taken in the order expected.
        ordered = sorted(calls, key=lambda call: (call.step, wanted.index(call.name) if call.name in wanted else 0))
        holds["path"] = [call.name for call in ordered] == wanted
    return holds
