"""Whether each action that the agent claims has a tool result to back it."""

from msgspec import Struct

from gatewright.contracts.checks.base import NOT_APPLICABLE, PASS, Check, CheckResult, Scope, Text, ToolNames, worst
from gatewright.contracts.facts import Facts
from gatewright.outcomes.actions import action_of_tool
from gatewright.outcomes.backing import Said, claims_in
from gatewright.outcomes.claims import Classifier, Phrases

WHY_UNBACKED = {
    "failed": "the call to {} failed",
    "no call": "{} was not called",
    "unrecorded": "the result of {} was not recorded",
}


class ClaimSyntax(Struct, forbid_unknown_fields=True):
    tool: ToolNames
    action: Text | None = None
    """The word for what the tool does, such as `refund`. By default it is read from the tool's name."""
    phrases: Phrases = {}


class ClaimCheck(Check):
    syntax = ToolNames | ClaimSyntax
    needs = ("reply",)

    def __init__(self, value: str | list[str] | ClaimSyntax, scope: Scope) -> None:
        value = value if isinstance(value, ClaimSyntax) else ClaimSyntax(value)
        self.tools_by_action: dict[str, set[str]] = {}
        for tool in sorted(scope.tools(value.tool)):
            action = value.action or action_of_tool(tool)
            if not action:
                raise scope.error(f"The name `{tool}` does not say what it does. Add `action`, such as `refund`.")
            self.tools_by_action.setdefault(action, set()).add(tool)
        self.classifiers = {action: Classifier(action, value.phrases) for action in self.tools_by_action}

    def check(self, facts: Facts) -> CheckResult:
        results = [
            self._result(action, said)
            for action, tools in self.tools_by_action.items()
            for said in claims_in(facts.run, self.classifiers[action], tools, facts.succeeded)
        ]
        return worst(results, NOT_APPLICABLE)

    def _result(self, action: str, said: Said) -> CheckResult:
        if said.status == "pass":
            return PASS
        why = WHY_UNBACKED[said.backing].format(" or ".join(sorted(self.tools_by_action[action])))
        claims = "may claim" if said.claim.kind == "unclear" else "claims"
        message = f"Message {said.message + 1} {claims} the action `{action}`, but {why}."
        return CheckResult(said.status, message, f"claim = {said.claim.kind}", said.call, act=True)
