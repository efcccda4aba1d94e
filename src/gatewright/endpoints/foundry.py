"""A Microsoft Foundry project.

Its own operations (versions, sessions, deployments, datasets) go through azure-ai-projects, and its OpenAI routes
(responses, evals) through that SDK's OpenAI client. Both are imported only when they are first used.
"""

import asyncio
import functools
import os
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Protocol, TypeVar
from urllib.parse import quote

from gatewright.endpoints.azure import FOUNDRY_SCOPE, SIGN_IN, AzureToken, require_tls
from gatewright.endpoints.http import RequestFailed, Response
from gatewright.endpoints.service import Service, address
from gatewright.endpoints.settings import FoundrySettings
from gatewright.errors import InputError, SetupError
from gatewright.runs import JsonObject

if TYPE_CHECKING:
    import httpx2
    from azure.ai.projects import AIProjectClient
    from azure.ai.projects.aio import AIProjectClient as AsyncProjectClient
    from openai import AsyncOpenAI

T = TypeVar("T")

ENDPOINT_VARIABLES = ("FOUNDRY_PROJECT_ENDPOINT", "AZURE_AI_PROJECT_ENDPOINT")
ENDPOINT_FORM = "https://ACCOUNT.services.ai.azure.com/api/projects/PROJECT"
ROLE = "Give this identity the role Foundry User on the account; a new role can take 10 minutes to apply."


class RawAnswer(Protocol):
    """What the OpenAI client returns from a method under `with_raw_response`."""

    http_response: "httpx2.Response"


def project_endpoint(settings: FoundrySettings) -> str:
    """Return the project's address, from the settings or else from the environment."""
    given = settings.endpoint or next((os.environ[name] for name in ENDPOINT_VARIABLES if os.environ.get(name)), None)
    if not given:
        where = f"`foundry.endpoint` in gatewright.yaml, or {ENDPOINT_VARIABLES[0]},"
        raise SetupError(f"No Foundry project is set. Set {where} to {ENDPOINT_FORM}.")
    endpoint = address(given, "The Foundry endpoint").rstrip("/").removesuffix("/openai/v1")
    if "/api/projects/" not in endpoint:
        raise InputError(f"The Foundry endpoint names no project. Write it as {ENDPOINT_FORM}.")
    require_tls(endpoint)
    return endpoint


class Foundry(Service):
    """A client for one project, used with `async with`. Throttling is waited out, and nothing else is sent twice.

    Every operation fails with a SetupError or a RequestFailed, and never with an error of an SDK's.
    """

    def __init__(self, settings: FoundrySettings, *, timeout: float | None = None) -> None:
        self.endpoint = project_endpoint(settings)
        self._token = AzureToken(FOUNDRY_SCOPE)
        super().__init__(
            f"The Foundry project {self.endpoint.rpartition('/')[2]}",
            fix_access=f"{ROLE} {SIGN_IN}",
            fix_address=f"Check the name, and the project's endpoint ({ENDPOINT_FORM}).",
            timeout=timeout,
        )

    def openai_client(self, agent_name: str | None = None, headers: Mapping[str, str] | None = None) -> "AsyncOpenAI":
        """Return an OpenAI client for the project, or for the endpoint of one hosted agent. It needs no closing."""
        from gatewright.endpoints.foundry_sdk import openai_http_client

        return self._async_client.get_openai_client(
            agent_name=quote(agent_name, safe="") if agent_name else None,
            api_key="unused",  # The HTTP client signs each request itself.
            http_client=openai_http_client(self, self._token, headers or {}),
            max_retries=0,
        )

    async def acall(self, operation: Callable[["AsyncProjectClient"], Awaitable[T]]) -> T:
        """Run an operation of the async SDK, as in `acall(lambda sdk: sdk.deployments.get(name))`.

        If it is throttled, it is run again from its start.
        """
        from gatewright.endpoints.foundry_sdk import SDK_ERRORS, error_response

        results: list[T] = []

        async def attempt() -> Response:
            try:
                results.append(await operation(self._async_client))
            except SDK_ERRORS as error:
                return error_response(error, self.endpoint)
            return Response(200, {}, b"")

        await self.checked(lambda: self.http.paced(self.endpoint, attempt))
        return results[0]

    async def call(self, operation: Callable[["AIProjectClient"], T]) -> T:
        """Run an operation of the blocking SDK in a thread. Few run at once, so a trial uses `acall`."""
        client = self._blocking_client
        return await self.acall(lambda _: asyncio.to_thread(operation, client))

    async def close(self) -> None:
        await super().close()
        vars(self).pop("_async_client", None)  # It holds nothing but the connections that were just closed.
        if "_blocking_client" in vars(self):
            vars(self).pop("_blocking_client").close()

    @functools.cached_property
    def _async_client(self) -> "AsyncProjectClient":
        from gatewright.endpoints.foundry_sdk import async_client

        return async_client(self.endpoint, self.http, self._token)

    @functools.cached_property
    def _blocking_client(self) -> "AIProjectClient":
        from gatewright.endpoints.foundry_sdk import blocking_client

        return blocking_client(self.endpoint)


def json_object(answer: RawAnswer) -> JsonObject:
    """Read an answer as it was sent. Foundry's answers hold items and fields that OpenAI's types do not foresee."""
    response = answer.http_response
    document = Response(response.status_code, response.headers, response.content).json()
    if not isinstance(document, dict):
        raise RequestFailed(f"The answer is not a JSON object (HTTP {response.status_code}).")
    return document
