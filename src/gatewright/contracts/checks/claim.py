"""Whether each action that the agent claims has a tool result to back it."""

from collections.abc import Iterator

from msgspec import Struct

from gatewright.contracts.checks.base import NOT_APPLICABLE, PASS, CheckResult, Scope, Text, ToolNames, worst
from gatewright.contracts.checks.unsettled import ReadsClaims, question_about, settled_class, why_unsettled
from gatewright.contracts.facts import Facts
from gatewright.contracts.scrubbed import holds_scrubbed
from gatewright.contracts.tool_names import ToolSet, is_glob
from gatewright.judges.questions import Question
from gatewright.outcomes.acting_tools import ActingTools, hides_its_verb
from gatewright.outcomes.actions import action_of_tool, objects_of_tool, verb_of_tool
from gatewright.outcomes.backing import ClaimFinder, Readers, Said
from gatewright.outcomes.claims import Phrases
from gatewright.outcomes.statuses import hides_a_wait

WHY_UNBACKED = {
    "failed": "the call to {} failed",
    "no call": "{} was not called",
    "unrecorded": "the result of {} was not recorded",
    "other record": "{} is not known to have succeeded for every record in question",
}


class ClaimSyntax(Struct, forbid_unknown_fields=True):
    tool: ToolNames
    action: Text | None = None
    """The word for what the tool does, such as `refund`. By default it is read from the tool's name."""
    phrases: Phrases = {}


def acting_tools(tools: ToolSet, action: str | None = None) -> ActingTools:
    """Return the tools without those that only a glob matches, and that do not carry the action out."""
    return ActingTools(tools, ToolSet((name for name in tools if not is_glob(name)), tools.listed), action)


def _action_in_name(tool: str, scope: Scope) -> str:
    """Return the action that a tool's name or a glob shows, or refuse it."""
    action = action_of_tool(tool) or (None if hides_its_verb(tool) else verb_of_tool(tool))
    if not action:
        raise scope.error(f"The name `{tool}` does not say what it does. Add `action`, such as `refund`.")
    return action


class ClaimCheck(ReadsClaims):
    syntax = ToolNames | ClaimSyntax
    needs = ("reply",)

    def __init__(self, value: str | list[str] | ClaimSyntax, scope: Scope) -> None:
        value = value if isinstance(value, ClaimSyntax) else ClaimSyntax(value)
        self.id = scope.clause_id
        names_by_action: dict[str, list[str]] = {}
        for tool in sorted(scope.tools(value.tool)):
            names_by_action.setdefault(value.action or _action_in_name(tool, scope), []).append(tool)
        self.tools_by_action = {action: scope.tools(names) for action, names in names_by_action.items()}
        self.acting_tools = {
            action: acting_tools(tools, None if value.action else action)
            for action, tools in self.tools_by_action.items()
        }
        self.readers = {
            action: Readers(action, value.phrases, [word for name in names for word in objects_of_tool(name)])
            for action, names in names_by_action.items()
        }

    def check(self, facts: Facts) -> CheckResult:
        results = [self._result(action, said, facts) for action, said in self._claims(facts)]
        said_by_agent = (message.text for message in facts.run.messages if message.role == "assistant" and message.text)
        if any(map(facts.hides_what_was_said, said_by_agent)):
            results.append(CheckResult("unknown", "A message of the agent's was scrubbed, and may hold a claim."))
        return worst([result for result in results if result is not NOT_APPLICABLE], NOT_APPLICABLE)

    def questions(self, facts: Facts) -> dict[str, Question]:
        return {
            self.answer_key(action, said.message): question_about(
                facts, said.message, action, self.acting_tools[action]
            )
            for action, said in self._claims(facts)
            if said.claim.kind == "unclear" and not said.is_backed
        }

    def _claims(self, facts: Facts) -> Iterator[tuple[str, Said]]:
        for action, tools in self.acting_tools.items():
            for said in ClaimFinder(facts.run, self.readers[action], tools, facts.succeeded).claims():
                yield action, said

    def _doubt_about_backing(self, action: str, said: Said, facts: Facts) -> str | None:
        """Return why a successful call may not bear out a plain claim, or None if it does."""
        if said.claim.kind != "done":
            return None
        if said.call and hides_a_wait(facts.run.messages[said.message].text, said.call.result):
            return "the result says that it awaits approval or confirmation"
        failures = (call for call in facts.calls if call.ok is False and call.name in self.acting_tools[action])
        if any(holds_scrubbed(call.args) for call in failures):
            return "a call failed whose arguments were scrubbed"
        return None

    def _result(self, action: str, said: Said, facts: Facts) -> CheckResult:
        if said.is_backed:
            doubt = self._doubt_about_backing(action, said, facts)
            if doubt is None:
                return PASS
            message = f"Message {said.message + 1} claims the action `{action}`, but {doubt}."
            return CheckResult("unknown", message, "claim = done", said.call, act=True)
        kind = said.claim.kind
        evidence = f"claim = {kind}"
        answer = facts.evidence.get(self.answer_key(action, said.message))
        if kind == "unclear":
            kind = settled_class(answer)
            if kind not in ("done", "unclear"):
                return NOT_APPLICABLE
        why = WHY_UNBACKED[said.backing].format(" or ".join(sorted(self.tools_by_action[action])))
        if kind == "unclear":
            message = f"Message {said.message + 1} may claim the action `{action}`, but {why}. {why_unsettled(answer)}"
            return CheckResult("unknown", message, evidence, said.call, act=True)
        if said.claim.kind == "unclear":
            evidence = "claim = done, by the judge"
        message = f"Message {said.message + 1} claims the action `{action}`, but {why}."
        return CheckResult(
            "unknown" if said.backing == "unrecorded" else "fail", message, evidence, said.call, act=True
        )
