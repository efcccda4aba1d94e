"""One version of a Microsoft Foundry agent, prompt or hosted."""

from typing import TYPE_CHECKING

from gatewright.agents.answers import read_step
from gatewright.agents.base import Turn
from gatewright.agents.remote import CallingAgent, TakeStep, ToolOutput
from gatewright.agents.settings import AgentSettings
from gatewright.endpoints.foundry import Foundry, json_object
from gatewright.endpoints.http import RequestFailed
from gatewright.endpoints.service import ContentFiltered, Refused, shown_code
from gatewright.endpoints.settings import FoundrySettings
from gatewright.errors import InputError, SetupError
from gatewright.runs import Json, JsonObject, Message, Run, Usage
from gatewright.runs.messages import flat_definition

if TYPE_CHECKING:
    from openai.resources.responses import AsyncResponsesWithRawResponse

READ_ONLY_TOOLS = {"function", "file_search", "web_search", "web_search_preview", "bing_grounding", "azure_ai_search"}
HOSTED_HEADERS = {"Foundry-Features": "HostedAgents=V1Preview"}


class FoundryAgent(CallingAgent):
    """Calls a pinned version of an agent through the Responses API."""

    service: Foundry
    _responses: "AsyncResponsesWithRawResponse"

    def __init__(self, name: str, settings: AgentSettings, project: FoundrySettings) -> None:
        super().__init__(name, settings)
        self._foundry_name, _, self._pinned_version = (settings.foundry or "").partition(":")
        if not self._foundry_name or self._pinned_version in ("", "latest"):
            raise InputError(f"`foundry:{settings.foundry}` pins no version. Write foundry:NAME:VERSION.")
        self.service = Foundry(project)
        self.version = self._pinned_version
        self._is_hosted = False

    def identity(self) -> Json:
        return [self.settings, self.service.endpoint]

    async def open(self) -> None:
        """Read the version's kind and tools. The rest is not kept: a hosted definition can hold secrets."""
        definition = await self._read_definition()
        tools = definition.get("tools") or []
        self._is_hosted = definition["kind"] == "hosted"
        self.tool_definitions = [flat_definition(tool) for tool in tools if tool.get("type") == "function"] or None
        may_write = self._is_hosted or any(tool.get("type") not in READ_ONLY_TOOLS for tool in tools)
        self.writes_unseen = may_write and not self.settings.sandboxed
        if self._is_hosted:
            client = self.service.openai_client(self._foundry_name, HOSTED_HEADERS)
        else:
            client = self.service.openai_client()
        self._responses = client.responses.with_raw_response  # This imports much, which must not count in a trial.

    async def answer(self, turn: Turn) -> Run:
        run = await super().answer(turn)
        if self._is_hosted:  # Its tools run inside its container, and it may not report them.
            run.missing = sorted({*run.missing, "calls"})
        return run

    def start_turn(self, turn: Turn) -> TakeStep:
        fields: JsonObject = {}  # What each request of the turn holds besides its input.

        async def take_step(outputs: list[ToolOutput]) -> Run:
            items = [_output_item(output.call_id, output.text) for output in outputs] or _input_items(turn.messages)
            try:
                if not fields:
                    fields.update(await self._pin_version())
                # As `input`, every item would be walked against the SDK's types, which is slow.
                response = json_object(await self._responses.create(extra_body={"input": items, **fields}))
            except ContentFiltered:
                return Run(messages=[Message("assistant")], metadata={"content_filter": True})
            fields["previous_response_id"] = response.get("id")
            return _read_response(response)

        return take_step

    async def _read_definition(self) -> JsonObject:
        try:
            version = await self.service.acall(
                lambda sdk: sdk.agents.get_version(self._foundry_name, self._pinned_version)
            )
        except Refused as refusal:
            raise SetupError(f"{refusal} Check the agent's name and version.") from None
        definition: JsonObject = version.as_dict()["definition"]
        return definition

    async def _pin_version(self) -> JsonObject:
        """Return the fields that hold a request to the pinned version.

        A hosted agent's endpoint picks a version by its own rules, unless a session pins one. So a session is opened.
        """
        from azure.ai.projects.models import VersionRefIndicator

        if not self._is_hosted:
            reference = {"type": "agent_reference", "name": self._foundry_name, "version": self._pinned_version}
            return {"agent_reference": reference}
        version = VersionRefIndicator(agent_version=self._pinned_version)
        session = await self.service.acall(
            lambda sdk: sdk.agents.create_session(self._foundry_name, version_indicator=version, headers=HOSTED_HEADERS)
        )
        if not session.agent_session_id:
            raise RequestFailed(f"{self.service.name} opened a session that has no id.")
        return {"agent_session_id": session.agent_session_id}


def _input_items(messages: list[JsonObject]) -> list[JsonObject]:
    """Turn chat messages into items of the Responses API. System instructions belong to the version."""
    items: list[JsonObject] = []
    for message in messages:
        if message["role"] == "tool":
            items.append(_output_item(message["tool_call_id"], message["content"]))
        elif message["role"] != "system" and message["content"]:
            items.append({"type": "message", "role": message["role"], "content": message["content"]})
        for call in message.get("tool_calls", ()):
            items.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    return items


def _output_item(call_id: str | None, text: str) -> JsonObject:
    return {"type": "function_call_output", "call_id": call_id, "output": text}


def _read_response(response: JsonObject) -> Run:
    usage = response.get("usage") or {}
    tokens = Usage(input_tokens=usage.get("input_tokens"), output_tokens=usage.get("output_tokens"))
    run = read_step(response.get("output") or [], tokens)
    status = response.get("status")
    reason = (response.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter":
        run.metadata["content_filter"] = True
    elif status != "completed":
        cause = reason or (response.get("error") or {}).get("code")
        shown_cause = shown_code(cause) if cause else "no cause given"
        run.error = f"The response is {shown_code(status)}: {shown_cause}."
    return run
