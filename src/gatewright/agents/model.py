"""An agent that is a prompt file, a tools file and an OpenAI-compatible model."""

from pathlib import Path

from gatewright.agents.answers import read_step
from gatewright.agents.base import Turn
from gatewright.agents.remote import CallingAgent, TakeStep, ToolOutput
from gatewright.agents.settings import AgentSettings
from gatewright.endpoints.chat import ChatClient
from gatewright.endpoints.settings import ModelSettings
from gatewright.errors import InputError
from gatewright.runs import Json, JsonObject, Run
from gatewright.runs.messages import flat_definition
from gatewright.store.text import read_text
from gatewright.store.yaml_file import YamlFile


class ModelAgent(CallingAgent):
    """Sends the prompt, the tools and the conversation to a model's chat completions."""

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

    def identity(self) -> Json:
        return [self.settings, self.service.url, self.prompt, self.tool_definitions]

    def start_turn(self, turn: Turn) -> TakeStep:
        messages = self._with_prompt(turn.messages)
        definitions = self.tool_definitions or turn.tool_definitions
        options = {"tools": [_as_openai_tool(definition) for definition in definitions]} if definitions else {}

        async def take_step(outputs: list[ToolOutput]) -> Run:
            for output in outputs:
                messages.append({"role": "tool", "tool_call_id": output.call_id, "content": output.text})
            completion = await self.service.chat(messages, **options)
            messages.append(completion.message)
            run = read_step([completion.message], completion.usage)
            if completion.finish_reason == "content_filter":
                run.metadata["content_filter"] = True
            return run

        return take_step

    def _with_prompt(self, messages: list[JsonObject]) -> list[JsonObject]:
        """Copy the conversation, with the agent's prompt, if it has one, in place of any system messages."""
        if not self.prompt:
            return list(messages)
        others = [message for message in messages if message["role"] != "system"]
        return [{"role": "system", "content": self.prompt}, *others]


def read_tools(path: Path) -> list[JsonObject]:
    """Read tool definitions from a JSON or YAML file that is a list, or that has one under `tools`."""
    data = YamlFile(path).data
    tools = data.get("tools") if isinstance(data, dict) else data
    if not isinstance(tools, list) or not all(map(_is_named_tool, tools)):
        raise InputError("This must be a list of tools, each with a `name` and its `parameters`.", path)
    return [flat_definition(tool) for tool in tools]


def _is_named_tool(tool: Json) -> bool:
    return isinstance(tool, dict) and bool(flat_definition(tool).get("name"))


def _as_openai_tool(definition: JsonObject) -> JsonObject:
    return {"type": "function", "function": flat_definition(definition)}
