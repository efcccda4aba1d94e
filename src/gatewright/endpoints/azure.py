"""The one source of Azure credentials."""

import asyncio
import functools
import os
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from gatewright.endpoints.secrets import remember, variable
from gatewright.errors import InputError, SetupError, quoted

if TYPE_CHECKING:
    from azure.core.credentials import AccessToken, TokenCredential
    from azure.core.pipeline import PipelineRequest

TOKEN_VARIABLE = "GATEWRIGHT_AZURE_TOKEN"
SIGN_IN = (
    "Run `az login`; in CI, sign in with OIDC, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET. "
    f"{TOKEN_VARIABLE}, if it is set, is used instead of all of these."
)
FOUNDRY_SCOPE = "https://ai.azure.com/.default"
RENEW_BEFORE_SECONDS = 120
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


class _Credential:
    """A credential that gives the token in GATEWRIGHT_AZURE_TOKEN, or else one from DefaultAzureCredential."""

    def get_token(self, *scopes: str, **options: Any) -> "AccessToken":
        from azure.core.credentials import AccessToken
        from azure.core.exceptions import ClientAuthenticationError

        if os.environ.get(TOKEN_VARIABLE):
            return AccessToken(remember(variable(TOKEN_VARIABLE)), int(time.time()) + 3600)
        try:
            token = _default_credential().get_token(*scopes, **options)
        except (ClientAuthenticationError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise SetupError(f"Azure gave no token: {quoted(cause)} {SIGN_IN}") from None
        remember(token.token)
        return token


@functools.cache
def _default_credential() -> "TokenCredential":
    from azure.identity import DefaultAzureCredential

    return DefaultAzureCredential()


def azure_credential() -> "TokenCredential":
    """Return a credential for any Azure SDK client. If it cannot sign in, it raises a SetupError that gives the fix."""
    return _Credential()


def storage_token() -> dict[str, str | datetime]:
    """Return a token for Azure Storage, in the form that obstore takes."""
    token = azure_credential().get_token("https://storage.azure.com/.default")
    return {"token": token.token, "expires_at": datetime.fromtimestamp(token.expires_on, UTC)}


def azure_options(endpoint: str, scope: str) -> dict[str, Any]:
    """Return an Azure SDK client's keywords: the credential, no retries, and plain HTTP to loopback alone."""
    from azure.core.pipeline.policies import BearerTokenCredentialPolicy

    require_tls(endpoint)

    class SignIn(BearerTokenCredentialPolicy[Any, Any]):
        def on_request(self, request: "PipelineRequest[Any]") -> None:
            require_tls_of_request(request)
            request.context.options["enforce_https"] = False
            super().on_request(request)

    credential = azure_credential()
    return {
        "credential": credential,
        "authentication_policy": SignIn(credential, scope),
        "retry_total": 0,
        "connection_timeout": 10,
    }


def require_tls(url: str) -> None:
    """Refuse a configured address to which a token would travel in the clear."""
    if not _is_safe_for_token(url):
        raise InputError(f"An Azure token is sent over HTTPS alone. Write https://{urlsplit(url).hostname}.")


def require_tls_of_request(request: "PipelineRequest[Any]") -> None:
    """Refuse to sign an SDK's request in the clear. Its address may come from a redirect or a link to a next page."""
    url = request.http_request.url
    if not _is_safe_for_token(url):
        host = quoted(urlsplit(url).hostname)
        raise InputError(f"An Azure token is sent over HTTPS alone, and the service pointed to plain HTTP at {host}.")


def _is_safe_for_token(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" or parts.hostname in LOOPBACK_HOSTS


class AzureToken:
    """A token for one scope. Requests share it, and it is renewed before it expires."""

    def __init__(self, scope: str) -> None:
        self._scope = scope
        self._token: AccessToken | None = None
        self._renewing = asyncio.Lock()

    async def headers(self) -> dict[str, str]:
        """Return the Authorization header."""
        async with self._renewing:
            if self._token is None or self._token.expires_on - time.time() < RENEW_BEFORE_SECONDS:
                self._token = await asyncio.to_thread(azure_credential().get_token, self._scope)
        return {"Authorization": f"Bearer {self._token.token}"}
