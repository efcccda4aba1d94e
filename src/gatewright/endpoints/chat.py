"""Chat completions from any OpenAI-compatible endpoint: OpenAI, Azure OpenAI, a Foundry project, vLLM, Ollama."""

import os
from typing import Any
from urllib.parse import urlsplit

import msgspec

from gatewright.endpoints.azure import FOUNDRY_SCOPE, SIGN_IN, AzureToken, require_tls
from gatewright.endpoints.http import RequestFailed, origin
from gatewright.endpoints.secrets import remember, variable
from gatewright.endpoints.service import ContentFiltered, Service, address
from gatewright.endpoints.settings import ModelSettings
from gatewright.runs import Usage

OPENAI = "https://api.openai.com/v1"
AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
AZURE_OPENAI_SCOPE = "https://cognitiveservices.azure.com/.default"


class Completion(msgspec.Struct):
    message: dict[str, Any]
    """The assistant's message as it came, with any `tool_calls` or `refusal`."""
    finish_reason: str | None = None
    """`content_filter` if the prompt or the answer was blocked; `length` if the answer was cut off."""
    model: str | None = None
    """The model that answered, usually with its version."""
    usage: Usage = msgspec.field(default_factory=Usage)

    @property
    def text(self) -> str:
        content = self.message.get("content")
        return content if isinstance(content, str) else ""


class _Choice(msgspec.Struct):
    message: dict[str, Any] = {}
    finish_reason: str | None = None


class _Tokens(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Answer(msgspec.Struct):
    choices: list[_Choice]
    model: str | None = None
    usage: _Tokens | None = None


_decode = msgspec.json.Decoder(_Answer).decode


class ChatClient(Service):
    """`async with ChatClient(settings) as model: await model.chat(messages)`. A request is never sent twice."""

    def __init__(self, settings: ModelSettings, *, timeout: float | None = None) -> None:
        self.settings = settings
        base = address(settings.url or _default_url(), "The model's `url`")
        by_host = "/api/projects/" in base or (urlsplit(base).hostname or "").endswith(AZURE_HOSTS)
        azure = settings.provider == "azure" if settings.provider else by_host
        self.url = _chat_url(base, azure)
        self._headers: dict[str, str] = {}
        self._token: AzureToken | None = None
        if key := settings.api_key_env or _usual_key(base, azure):
            secret = remember(variable(key))
            self._headers = {"api-key": secret} if azure else {"Authorization": f"Bearer {secret}"}
            fix = f"Check the key in {key}, and that it may use this model."
        elif azure:
            require_tls(base)
            self._token = AzureToken(FOUNDRY_SCOPE if "/api/projects/" in base else AZURE_OPENAI_SCOPE)
            fix = f"Give this identity the role Foundry User on the account, not on the project alone. {SIGN_IN}"
        else:
            fix = "No key was sent. Set OPENAI_API_KEY for OpenAI; elsewhere, name the variable in `api_key_env`."
        named = "is the name of a deployment there" if azure else "is served there; the address usually ends in /v1"
        super().__init__(
            f"The model {settings.model} at {origin(base)}",
            fix_access=fix,
            fix_address=f"Check `url`, and that `{settings.model}` {named}.",
            timeout=timeout,
        )

    async def chat(self, messages: list[dict[str, Any]], **options: Any) -> Completion:
        """`options` join the request, as `tools` or `response_format`. Raises SetupError or RequestFailed."""
        request = {"model": self.settings.model, "messages": messages, **self.settings.parameters, **options}
        headers = await self._token.headers() if self._token else self._headers
        try:
            answer = _decode((await self.send("POST", self.url, headers, request)).body)
            choice = answer.choices[0]
        except ContentFiltered:
            return Completion({"role": "assistant", "content": ""}, "content_filter", usage=self._usage(_Tokens(0, 0)))
        except (ValueError, IndexError, RecursionError):
            raise RequestFailed(f"{self.name} did not answer with a chat completion.") from None
        message = {**choice.message, "role": "assistant"}
        return Completion(message, choice.finish_reason, answer.model, self._usage(answer.usage or _Tokens()))

    async def version(self) -> str:
        """The model that answers under this name. A deployment can be upgraded, and only an answer tells."""
        return (await self.chat([{"role": "user", "content": "Reply with: ok"}])).model or self.settings.model

    async def check(self) -> str:
        """Show that the model answers, and close the connection."""
        async with self:
            return f"{await self.version()} answers."

    def _usage(self, tokens: _Tokens) -> Usage:
        counts = tokens.prompt_tokens, tokens.completion_tokens
        return Usage(*counts, cost=self.settings.price.of(*counts) if self.settings.price else None)


def _default_url() -> str:
    return os.environ.get("OPENAI_BASE_URL") or OPENAI


def _usual_key(base: str, azure: bool) -> str | None:
    """A provider's usual variable, if it is set. OpenAI's key goes to no host but the one that it is meant for."""
    if azure:
        name = None if "/api/projects/" in base else "AZURE_OPENAI_API_KEY"
    else:
        name = "OPENAI_API_KEY" if origin(base) in (origin(OPENAI), origin(_default_url())) else None
    return name if name and os.environ.get(name) else None


def _chat_url(base: str, azure: bool) -> str:
    """Takes an address as portals show it: a resource, a project, a base, or the whole path with its query."""
    parts = urlsplit(base)
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    if azure and not path.endswith(("/v1", "/models")) and "/deployments/" not in path:
        path = path.removesuffix("/openai") + "/openai/v1"
    return parts._replace(path=f"{path or '/v1'}/chat/completions").geturl()
