"""An agent that is a prompt file, a tools file and an OpenAI-compatible model."""

from pathlib import Path
from typing import Any

from gatewright.agents.base import Turn
from gatewright.agents.remote import CallingAgent
from gatewright.agents.settings import AgentSettings
from gatewright.endpoints.chat import ChatClient
from gatewright.endpoints.settings import ModelSettings
from gatewright.errors import InputError
from gatewright.runs import Call, Run, parse_messages
from gatewright.runs.messages import flat_definition
from gatewright.store.text import read_text
from gatewright.store.yaml_file import YamlFile


class ModelAgent(CallingAgent):
    service: ChatClient
    writes_unseen = False

    def __init__(self, name: str, settings: AgentSettings, model: ModelSettings, root: Path) -> None:
        super().__init__(name, settings)
        self.service = ChatClient(model)
        self.version = self.version or model.model
        self.prompt = read_text(root / settings.prompt).replace("\r\n", "\n") if settings.prompt else None
        self.tool_definitions = read_tools(root / settings.tools) if settings.tools else None

    async def check(self) -> str:
        return await self.service.check()

    def identity(self) -> Any:
        return [self.settings, self.service.url, self.prompt, self.tool_definitions]

    async def step(self, turn: Turn, state: dict[str, Any], outputs: list[tuple[Call, str]]) -> Run:
        system = [{"role": "system", "content": self.prompt}] if self.prompt else []
        given = [message for message in turn.messages if not (system and message["role"] == "system")]
        messages = state.setdefault("messages", system + given)
        messages += [{"role": "tool", "tool_call_id": call.id, "content": output} for call, output in outputs]
        tools = [_as_tool(tool) for tool in self.tool_definitions or turn.tool_definitions or ()]
        completion = await self.service.chat(messages, **({"tools": tools} if tools else {}))
        messages.append(completion.message)
        run = Run(messages=parse_messages([completion.message]), usage=completion.usage)
        if completion.finish_reason == "content_filter":
            run.metadata["content_filter"] = True
        return run


def read_tools(path: Path) -> list[dict[str, Any]]:
    data = YamlFile(path).data
    tools = data.get("tools") if isinstance(data, dict) else data
    if not isinstance(tools, list) or not all(isinstance(t, dict) and flat_definition(t).get("name") for t in tools):
        raise InputError("This must be a list of tools, each with a `name` and its `parameters`.", path)
    return [flat_definition(tool) for tool in tools]


def _as_tool(definition: dict[str, Any]) -> dict[str, Any]:
    return {"type": "function", "function": flat_definition(definition)}
