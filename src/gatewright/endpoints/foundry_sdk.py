"""Sets up Foundry's SDKs so that they keep the rules of Gatewright's own HTTP client.

This module takes about a second to import, so `foundry.py` imports it only when a project is first called.
"""

from collections.abc import Mapping
from json import JSONDecodeError
from typing import Any, cast

import aiohttp
import httpx2
import msgspec
from azure.ai.projects import AIProjectClient
from azure.ai.projects.aio import AIProjectClient as AsyncProjectClient
from azure.core.credentials_async import AsyncTokenCredential
from azure.core.exceptions import AzureError, HttpResponseError, ServiceRequestError
from azure.core.pipeline import PipelineRequest
from azure.core.pipeline.policies import SansIOHTTPPolicy
from azure.core.pipeline.transport import AioHttpTransport

from gatewright.endpoints.azure import FOUNDRY_SCOPE, AzureToken, azure_options, require_tls_of_request
from gatewright.endpoints.http import CONNECT_TIMEOUT, Http, Response, Unreachable, origin, proxy_for, request_failure
from gatewright.endpoints.service import Service

READ_TIMEOUT = 120
SDK_ERRORS = (AzureError, aiohttp.ClientError, TimeoutError, JSONDecodeError, UnicodeDecodeError)
"""What an operation of azure-ai-projects raises when a request fails, or its answer is cut off or is not JSON."""


def blocking_client(endpoint: str) -> AIProjectClient:
    return AIProjectClient(
        endpoint,
        read_timeout=READ_TIMEOUT,
        permit_redirects=False,
        logging_enable=False,  # A hosted agent's definition can hold its secrets.
        **azure_options(endpoint, FOUNDRY_SCOPE),
    )


def async_client(endpoint: str, http: Http, token: AzureToken) -> AsyncProjectClient:
    """Make a client that shares the connections of `http`.

    Signing in is its only policy, so it does not retry, follow a redirect or write a log.
    """
    transport = AioHttpTransport(
        session=http.session, session_owner=False, connection_timeout=CONNECT_TIMEOUT, read_timeout=READ_TIMEOUT
    )
    unused_credential = cast(AsyncTokenCredential, token)  # The SDK demands one, which only its own policies read.
    return AsyncProjectClient(endpoint, unused_credential, transport=transport, policies=[_SignIn(endpoint, token)])


def openai_http_client(service: Service, token: AzureToken, headers: Mapping[str, str]) -> httpx2.AsyncClient:
    """Make the HTTP client for an OpenAI client whose requests `service` is to send, with these headers."""
    return httpx2.AsyncClient(transport=_ServiceTransport(service, token, headers), trust_env=False)


def error_response(error: Exception, endpoint: str) -> Response:
    """Return the response that an operation failed on, or raise RequestFailed if there was no such response."""
    host = origin(endpoint)
    answer: Any = error.response if isinstance(error, HttpResponseError) else None
    if answer is not None and answer.status_code >= 300:
        return Response(answer.status_code, answer.headers, answer.body())
    cause = error.inner_exception if isinstance(error, AzureError) else None
    if isinstance(cause, aiohttp.ClientError | TimeoutError):
        raise request_failure(cause, host, READ_TIMEOUT) from None
    if isinstance(error, ServiceRequestError):
        raise Unreachable(f"Could not connect to {host}.") from None
    raise request_failure(error, host, READ_TIMEOUT) from None


class _SignIn(SansIOHTTPPolicy[Any, Any]):
    """Adds the token and the proxy to each of the async client's requests."""

    def __init__(self, endpoint: str, token: AzureToken) -> None:
        self._host = origin(endpoint)
        self._token = token

    async def on_request(self, request: PipelineRequest[Any]) -> None:
        require_tls_of_request(request)
        request.http_request.headers.update(await self._token.headers())
        request.context.options["proxy"] = proxy_for(self._host)


class _ServiceTransport(httpx2.AsyncBaseTransport):
    """Sends an OpenAI client's requests through a Service, whose errors reach the caller as they are.

    The client's own headers are left out, because it fills them from OPENAI_* variables, which may hold a key.
    """

    def __init__(self, service: Service, token: AzureToken, headers: Mapping[str, str]) -> None:
        self._service = service
        self._token = token
        self._headers = headers

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        headers = {**self._headers, **await self._token.headers()}
        body = msgspec.Raw(request.content) if request.content else None
        response = await self._service.send(request.method, str(request.url), headers, body)
        content_type = response.headers.get("content-type", "")
        return httpx2.Response(response.status, headers={"Content-Type": content_type}, content=response.body)
