"""One version of a Microsoft Foundry agent, prompt or hosted."""

from typing import Any
from urllib.parse import quote

from gatewright.agents.base import Turn
from gatewright.agents.remote import CallingAgent
from gatewright.agents.settings import AgentSettings
from gatewright.endpoints.foundry import Foundry
from gatewright.endpoints.service import ContentFiltered, Refused
from gatewright.endpoints.settings import FoundrySettings
from gatewright.errors import InputError, SetupError
from gatewright.runs import Call, Message, Run, Usage, parse_messages
from gatewright.runs.messages import flat_definition

READ_ONLY_TOOLS = {"function", "file_search", "web_search", "web_search_preview", "bing_grounding", "azure_ai_search"}
HOSTED_HEADERS = {"Foundry-Features": "HostedAgents=V1Preview"}


class FoundryAgent(CallingAgent):
    service: Foundry

    def __init__(self, name: str, settings: AgentSettings, project: FoundrySettings) -> None:
        super().__init__(name, settings)
        self.agent, _, self.pinned = (settings.foundry or "").partition(":")
        if not self.agent or self.pinned in ("", "latest"):
            raise InputError(f"`foundry:{settings.foundry}` pins no version. Write foundry:NAME:VERSION.")
        self.service, self.version, self._hosted = Foundry(project), self.pinned, False

    def identity(self) -> Any:
        return [self.settings, self.service.endpoint]

    async def open(self) -> None:
        """Reads the version's kind and tools. The rest is not kept: a hosted definition can hold secrets."""
        try:
            version = await self.service.call(lambda sdk: sdk.agents.get_version(self.agent, self.pinned).as_dict())
        except Refused as refusal:
            raise SetupError(f"{refusal} Check the agent's name and version.") from None
        tools = version["definition"].get("tools") or []
        self._hosted = version["definition"]["kind"] == "hosted"
        self.tool_definitions = [flat_definition(tool) for tool in tools if tool.get("type") == "function"] or None
        own_tools = self._hosted or any(tool.get("type") not in READ_ONLY_TOOLS for tool in tools)
        self.writes_unseen = own_tools and not self.settings.sandboxed

    async def answer(self, turn: Turn) -> Run:
        run = await super().answer(turn)
        if self._hosted:  # Its tools run inside its container, and it may not report them.
            run.missing = ["calls"]
        return run

    async def step(self, turn: Turn, state: dict[str, Any], outputs: list[tuple[Call, str]]) -> Run:
        results = [{"type": "function_call_output", "call_id": call.id, "output": text} for call, text in outputs]
        request = {"input": results or _input(turn.messages), **state}
        try:
            response = await (self._ask_hosted(request, state) if self._hosted else self._ask(request))
        except ContentFiltered:
            return Run(messages=[Message("assistant")], metadata={"content_filter": True})
        state["previous_response_id"] = response.get("id")
        return _run(response)

    async def _ask(self, request: dict[str, Any]) -> Any:
        reference = {"type": "agent_reference", "name": self.agent, "version": self.pinned}
        return await self.service.request("POST", "/openai/v1/responses", request | {"agent_reference": reference})

    async def _ask_hosted(self, request: dict[str, Any], state: dict[str, Any]) -> Any:
        """A hosted agent's endpoint picks a version by its own rules, unless a session pins one."""
        base = f"/agents/{quote(self.agent, safe='')}/endpoint"
        if "agent_session_id" not in state:
            pin = {"version_indicator": {"type": "version_ref", "agent_version": self.pinned}}
            session = await self.service.request("POST", f"{base}/sessions?api-version=v1", pin, headers=HOSTED_HEADERS)
            state["agent_session_id"] = session["agent_session_id"]
        path = f"{base}/protocols/openai/responses?api-version=v1"
        return await self.service.request("POST", path, request | state, headers=HOSTED_HEADERS)


def _input(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Chat messages as items of the Responses API. System instructions belong to the version."""
    items: list[dict[str, Any]] = []
    for message in messages:
        if message["role"] == "tool":
            output = {"call_id": message["tool_call_id"], "output": message["content"]}
            items.append({"type": "function_call_output", **output})
        elif message["role"] != "system" and message["content"]:
            items.append({"type": "message", "role": message["role"], "content": message["content"]})
        items += [{"type": "function_call", "call_id": c["id"], **c["function"]} for c in message.get("tool_calls", ())]
    return items


def _run(response: dict[str, Any]) -> Run:
    usage = response.get("usage") or {}
    run = Run(messages=parse_messages(response.get("output") or []))
    run.usage = Usage(usage.get("input_tokens"), usage.get("output_tokens"))
    status, cause = response.get("status"), (response.get("incomplete_details") or {}).get("reason")
    if cause == "content_filter":
        run.metadata["content_filter"] = True
    elif status != "completed":
        run.error = (
            f"The response is {status}: {cause or (response.get('error') or {}).get('code') or 'no cause given'}."
        )
    return run
