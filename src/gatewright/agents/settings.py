"""The parts of gatewright.yaml that describe agents."""

from typing import Annotated

from msgspec import Meta, Struct

from gatewright.endpoints.settings import ModelSettings, Price
from gatewright.runs import Json


class HttpSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    """How to call an agent over HTTP, and where its answer holds each part."""

    url: str
    headers: dict[str, str] = {}
    """The request's headers. `${NAME}` in a value is read from the environment."""
    request: Json = None
    """The JSON body, with `{{query}}` and the like."""
    reply: str | None = None
    """The path to the reply in the answer, such as `choices.0.message.content`."""
    messages: str | None = None
    """The path to the messages, with their tool calls."""
    route: str | None = None
    """The path to the route."""


class AgentSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    """An agent that is a model with a prompt, an HTTP endpoint or a Foundry agent."""

    model: ModelSettings | None = None
    http: HttpSettings | None = None
    foundry: str | None = None
    """A Foundry agent, as NAME:VERSION."""
    prompt: str | None = None
    """A file that holds the model's system prompt."""
    tools: str | None = None
    """A JSON or YAML file of tool definitions."""
    route_tool: str | None = None
    """A tool whose one argument is the route. Its calls set the route, and are not counted as calls."""
    version: str | int | None = None
    price: Price | None = None
    sandboxed: bool = False
    """Whether the tools that the agent runs by itself are unable to change a real system."""

    def __post_init__(self) -> None:
        if sum(kind is not None for kind in (self.model, self.http, self.foundry)) != 1:
            raise ValueError("An agent needs exactly one of `model`, `http` and `foundry`")
        if (self.prompt or self.tools) and not self.model:
            raise ValueError("`prompt` and `tools` belong to an agent with a `model`")


class Budget(Struct, forbid_unknown_fields=True, kw_only=True):
    """What the agents of one gate may use in all."""

    cost: Annotated[float, Meta(gt=0)] | None = None
    tokens: Annotated[int, Meta(gt=0)] | None = None


class Hooks(Struct, forbid_unknown_fields=True, kw_only=True):
    """Functions, as FILE_OR_MODULE:FUNCTION, that give each trial a state of its own."""

    setup: str | None = None
    teardown: str | None = None
