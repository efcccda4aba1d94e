"""Chat completions from any OpenAI-compatible endpoint: OpenAI, Azure OpenAI, a Foundry project, vLLM, Ollama."""

import os
from urllib.parse import urlsplit

import msgspec

from gatewright.endpoints.azure import FOUNDRY_SCOPE, SIGN_IN, AzureToken, require_tls
from gatewright.endpoints.http import RequestFailed, origin
from gatewright.endpoints.secrets import remember, variable
from gatewright.endpoints.service import ContentFiltered, Service, address
from gatewright.endpoints.settings import ModelSettings
from gatewright.runs import Json, JsonObject, Usage
from gatewright.runs.json_values import decode_json

OPENAI = "https://api.openai.com/v1"
AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
AZURE_OPENAI_SCOPE = "https://cognitiveservices.azure.com/.default"


class Completion(msgspec.Struct):
    """A model's answer to one request."""

    message: JsonObject
    """The assistant's message as it came, with any `tool_calls` or `refusal`."""
    finish_reason: str | None = None
    """Why the model stopped: `content_filter` if the prompt or the answer was blocked, `length` if it was cut off."""
    model: str | None = None
    """The model that answered, usually with its version."""
    usage: Usage = msgspec.field(default_factory=Usage)

    @property
    def text(self) -> str:
        content = self.message.get("content")
        return content if isinstance(content, str) else ""


class _Choice(msgspec.Struct):
    message: JsonObject = {}
    finish_reason: str | None = None


class _Tokens(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Answer(msgspec.Struct):
    choices: list[_Choice]
    model: str | None = None
    usage: _Tokens | None = None


class _Access(msgspec.Struct, kw_only=True):
    """How requests sign in: with fixed headers, or with an Azure token."""

    headers: dict[str, str] = {}
    token: AzureToken | None = None
    fix: str
    """What to tell the user if access is refused."""


class ChatClient(Service):
    """A client for one model, used with `async with`. It never sends a request twice."""

    def __init__(self, settings: ModelSettings, *, timeout: float | None = None) -> None:
        self.settings = settings
        base_url = address(settings.url or _default_url(), "The model's `url`")
        is_azure = _is_azure(settings, base_url)
        self.url = _chat_url(base_url, is_azure)
        self._access = _choose_access(settings, base_url, is_azure)
        hint = "is the name of a deployment there" if is_azure else "is served there; the address usually ends in /v1"
        super().__init__(
            f"The model {settings.model} at {origin(base_url)}",
            fix_access=self._access.fix,
            fix_address=f"Check `url`, and that `{settings.model}` {hint}.",
            timeout=timeout,
        )

    async def chat(self, messages: list[JsonObject], **options: Json) -> Completion:
        """Ask the model for its next message, or raise SetupError or RequestFailed.

        The options, such as `tools` or `response_format`, are added to the request.
        """
        request = {"model": self.settings.model, "messages": messages, **self.settings.parameters, **options}
        headers = await self._access.token.headers() if self._access.token else self._access.headers
        try:
            response = await self.send("POST", self.url, headers, request)
            answer = msgspec.convert(decode_json(response.body), _Answer)
            choice = answer.choices[0]
        except ContentFiltered:
            silence = {"role": "assistant", "content": ""}
            return Completion(silence, finish_reason="content_filter", usage=self._usage(_Tokens(0, 0)))
        except (ValueError, IndexError, RecursionError):
            raise RequestFailed(f"{self.name} did not answer with a chat completion.") from None
        return Completion(
            message={**choice.message, "role": "assistant"},
            finish_reason=choice.finish_reason,
            model=answer.model,
            usage=self._usage(answer.usage or _Tokens()),
        )

    async def version(self) -> str:
        """Ask which model answers under this name. A deployment can be upgraded, and only an answer tells."""
        completion = await self.chat([{"role": "user", "content": "Reply with: ok"}])
        return completion.model or self.settings.model

    async def check(self) -> str:
        """Show that the model answers, and close the connection."""
        async with self:
            return f"{await self.version()} answers."

    def _usage(self, tokens: _Tokens) -> Usage:
        usage = Usage(input_tokens=tokens.prompt_tokens, output_tokens=tokens.completion_tokens)
        if self.settings.price:
            usage.cost = self.settings.price.cost_of(usage)
        return usage


def _default_url() -> str:
    return os.environ.get("OPENAI_BASE_URL") or OPENAI


def _is_foundry_project(base_url: str) -> bool:
    return "/api/projects/" in base_url


def _is_azure(settings: ModelSettings, base_url: str) -> bool:
    if settings.provider:
        return settings.provider == "azure"
    return _is_foundry_project(base_url) or (urlsplit(base_url).hostname or "").endswith(AZURE_HOSTS)


def _choose_access(settings: ModelSettings, base_url: str, is_azure: bool) -> _Access:
    """Use a key if there is one. Otherwise sign in to Azure, and send nothing to any other provider."""
    if key_variable := settings.api_key_env or _usual_key_variable(base_url, is_azure):
        key = remember(variable(key_variable))
        headers = {"api-key": key} if is_azure else {"Authorization": f"Bearer {key}"}
        return _Access(headers=headers, fix=f"Check the key in {key_variable}, and that it may use this model.")
    if is_azure:
        require_tls(base_url)
        return _Access(
            token=AzureToken(FOUNDRY_SCOPE if _is_foundry_project(base_url) else AZURE_OPENAI_SCOPE),
            fix=f"Give this identity the role Foundry User on the account, not on the project alone. {SIGN_IN}",
        )
    return _Access(fix="No key was sent. Set OPENAI_API_KEY for OpenAI; elsewhere, name the variable in `api_key_env`.")


def _usual_key_variable(base_url: str, is_azure: bool) -> str | None:
    """Name the provider's usual variable, if it is set. OpenAI's key goes to no host but the one that it is for."""
    if is_azure:
        name = None if _is_foundry_project(base_url) else "AZURE_OPENAI_API_KEY"
    else:
        name = "OPENAI_API_KEY" if origin(base_url) in (origin(OPENAI), origin(_default_url())) else None
    return name if name and os.environ.get(name) else None


def _chat_url(base_url: str, is_azure: bool) -> str:
    """Complete an address as portals show it: a resource, a project, a base, or the whole path with its query."""
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    if is_azure and not path.endswith(("/v1", "/models")) and "/deployments/" not in path:
        path = path.removesuffix("/openai") + "/openai/v1"
    return parts._replace(path=f"{path or '/v1'}/chat/completions").geturl()
