"""The parts of gatewright.yaml that say how to reach a model or a Foundry project. They hold no secrets."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from gatewright.runs import JsonObject, Usage


class Price(Struct, forbid_unknown_fields=True):
    """The price of a million tokens, in any one currency."""

    input: Annotated[float, Meta(ge=0)]
    output: Annotated[float, Meta(ge=0)]

    def cost_of(self, usage: Usage) -> float | None:
        """Return what the tokens cost, or None if either count is not known."""
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        return (usage.input_tokens * self.input + usage.output_tokens * self.output) / 1e6


class ModelSettings(Struct, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    """A model behind an OpenAI-compatible endpoint."""

    model: str
    """The model's name; on Azure, the deployment's."""
    url: str | None = None
    """The base address, such as http://localhost:11434/v1. It defaults to OPENAI_BASE_URL, and then to OpenAI's."""
    provider: Literal["openai", "azure"] | None = None
    """The provider. It is needed only where the address does not show that it is Azure."""
    api_key_env: str | None = None
    """The environment variable that holds the key."""
    parameters: JsonObject = {}
    """The parameters to send with every request, such as `temperature`."""
    price: Price | None = None

    def __post_init__(self) -> None:
        if self.api_key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.api_key_env):
            raise ValueError("`api_key_env` takes the name of an environment variable, in capitals, and not the key")


class FoundrySettings(Struct, forbid_unknown_fields=True, kw_only=True):
    """A Microsoft Foundry project."""

    endpoint: str | None = None
    """The project's endpoint. It defaults to FOUNDRY_PROJECT_ENDPOINT or AZURE_AI_PROJECT_ENDPOINT."""
    deadline: Annotated[float, Meta(gt=0)] = 1800
    """The seconds after which a cloud evaluation is cancelled."""
