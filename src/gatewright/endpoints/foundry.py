"""A Microsoft Foundry project.

The project's own operations (versions, sessions, deployments, evaluators, datasets) go through azure-ai-projects.
Its OpenAI routes (responses, evals) are the bulk of the traffic, and go through the product's HTTP client.
"""

import asyncio
import functools
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from gatewright.endpoints.azure import FOUNDRY_SCOPE, SIGN_IN, AzureToken, azure_options, require_tls
from gatewright.endpoints.http import RequestFailed, Response, Unreachable, origin
from gatewright.endpoints.service import Service, address
from gatewright.endpoints.settings import FoundrySettings
from gatewright.errors import InputError, SetupError

if TYPE_CHECKING:
    from azure.ai.projects import AIProjectClient

T = TypeVar("T")

ENDPOINT_VARIABLES = ("FOUNDRY_PROJECT_ENDPOINT", "AZURE_AI_PROJECT_ENDPOINT")
ENDPOINT_FORM = "https://ACCOUNT.services.ai.azure.com/api/projects/PROJECT"
ROLE = "Give this identity the role Foundry User on the account; a new role can take 10 minutes to apply."
SDK_TIMEOUT = 120


def project_endpoint(settings: FoundrySettings) -> str:
    given = settings.endpoint or next(filter(None, map(os.environ.get, ENDPOINT_VARIABLES)), None)
    if not given:
        where = f"`foundry.endpoint` in gatewright.yaml, or {ENDPOINT_VARIABLES[0]},"
        raise SetupError(f"No Foundry project is set. Set {where} to {ENDPOINT_FORM}.")
    endpoint = address(given, "The Foundry endpoint").rstrip("/").removesuffix("/openai/v1")
    if "/api/projects/" not in endpoint:
        raise InputError(f"The Foundry endpoint names no project. Write it as {ENDPOINT_FORM}.")
    require_tls(endpoint)
    return endpoint


class Foundry(Service):
    """`async with Foundry(settings) as project`. Throttling is waited out; nothing else is sent twice."""

    def __init__(self, settings: FoundrySettings, *, timeout: float | None = None) -> None:
        self.endpoint = project_endpoint(settings)
        self._token = AzureToken(FOUNDRY_SCOPE)
        super().__init__(
            f"The Foundry project {self.endpoint.rpartition('/')[2]}",
            fix_access=f"{ROLE} {SIGN_IN}",
            fix_address=f"Check the name, and the project's endpoint ({ENDPOINT_FORM}).",
            timeout=timeout,
        )

    async def request(
        self, method: str, path: str, json: Any = None, *, headers: Mapping[str, str] | None = None
    ) -> Any:
        """The JSON answer from a path below the project, such as `/openai/v1/evals?limit=100`."""
        headers = {**await self._token.headers(), **(headers or {})}
        response = await self.send(method, self.endpoint + path, headers, json)
        return response.json() if response.body else None

    async def call(self, operation: Callable[["AIProjectClient"], T]) -> T:
        """Run an SDK operation in a thread, as `call(lambda sdk: list(sdk.deployments.list()))`.

        It fails as `request` does. If it is throttled, it is run again from its start.
        """
        results: list[T] = []
        client = self._client

        def attempt() -> Response:
            return _as_response(lambda: results.append(operation(client)), origin(self.endpoint))

        await self.checked(lambda: self.http.paced(self.endpoint, lambda: asyncio.to_thread(attempt)))
        return results[0]

    async def close(self) -> None:
        await super().close()
        if "_client" in vars(self):
            vars(self).pop("_client").close()

    @functools.cached_property
    def _client(self) -> "AIProjectClient":
        from azure.ai.projects import AIProjectClient

        # Logging is off because a hosted agent's definition can hold its secrets.
        options = azure_options(self.endpoint, FOUNDRY_SCOPE)
        return AIProjectClient(self.endpoint, read_timeout=SDK_TIMEOUT, logging_enable=False, **options)


def _as_response(operation: Callable[[], None], host: str) -> Response:
    from azure.core.exceptions import AzureError, HttpResponseError, ServiceRequestError

    try:
        operation()
    except ServiceRequestError:
        raise Unreachable(f"Could not connect to {host}.") from None
    except AzureError as error:
        answer: Any = error.response if isinstance(error, HttpResponseError) else None
        if answer is None or answer.status_code < 300:
            raise RequestFailed(f"The request to {host} failed: {type(error).__name__}.") from None
        return Response(answer.status_code, answer.headers, answer.text().encode())
    return Response(200, {}, b"")
