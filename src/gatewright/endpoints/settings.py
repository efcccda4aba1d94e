"""The parts of gatewright.yaml that say how to reach a model or a Foundry project. They hold no secrets."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct


class Price(Struct, forbid_unknown_fields=True):
    """Of a million tokens, in any one currency."""

    input: Annotated[float, Meta(ge=0)]
    output: Annotated[float, Meta(ge=0)]

    def of(self, input_tokens: int | None, output_tokens: int | None) -> float | None:
        if input_tokens is None or output_tokens is None:
            return None
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class ModelSettings(Struct, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    model: str
    """The model's name; on Azure, the deployment's."""
    url: str | None = None
    """The base address, such as http://localhost:11434/v1. Without it: OPENAI_BASE_URL, and then OpenAI's own."""
    provider: Literal["openai", "azure"] | None = None
    """Only needed where the address does not show that it is Azure."""
    api_key_env: str | None = None
    """The environment variable that holds the key."""
    parameters: dict[str, Any] = {}
    """Sent with every request, such as `temperature`."""
    price: Price | None = None

    def __post_init__(self) -> None:
        if self.api_key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.api_key_env):
            raise ValueError("`api_key_env` takes the name of an environment variable, in capitals, and not the key")


class FoundrySettings(Struct, forbid_unknown_fields=True, kw_only=True):
    endpoint: str | None = None
    """The project's endpoint. Without it: FOUNDRY_PROJECT_ENDPOINT or AZURE_AI_PROJECT_ENDPOINT."""
    deadline: Annotated[float, Meta(gt=0)] = 1800
    """Seconds after which a cloud evaluation is cancelled."""
