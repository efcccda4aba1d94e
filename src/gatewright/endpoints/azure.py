"""The one source of Azure credentials."""

import asyncio
import functools
import os
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from gatewright.endpoints.secrets import remember, variable
from gatewright.errors import InputError, SetupError

if TYPE_CHECKING:
    from azure.core.credentials import AccessToken, TokenCredential

TOKEN_VARIABLE = "GATEWRIGHT_AZURE_TOKEN"
SIGN_IN = (
    "Run `az login`; in CI, sign in with OIDC, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET. "
    f"{TOKEN_VARIABLE}, if it is set, is used instead of all of these."
)
FOUNDRY_SCOPE = "https://ai.azure.com/.default"
RENEW_BEFORE = 120


class _Credential:
    """The token in GATEWRIGHT_AZURE_TOKEN, or else one from DefaultAzureCredential."""

    def get_token(self, *scopes: str, **options: Any) -> "AccessToken":
        from azure.core.credentials import AccessToken
        from azure.core.exceptions import ClientAuthenticationError

        if os.environ.get(TOKEN_VARIABLE):
            return AccessToken(remember(variable(TOKEN_VARIABLE)), int(time.time()) + 3600)
        try:
            token = _default_credential().get_token(*scopes, **options)
        except (ClientAuthenticationError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise SetupError(f"Azure gave no token: {cause} {SIGN_IN}") from None
        remember(token.token)
        return token


@functools.cache
def _default_credential() -> "TokenCredential":
    from azure.identity import DefaultAzureCredential

    return DefaultAzureCredential()


def azure_credential() -> "TokenCredential":
    """A credential for any Azure SDK client. If it cannot sign in, it raises a SetupError that gives the fix."""
    return _Credential()


def storage_token() -> dict[str, Any]:
    token = azure_credential().get_token("https://storage.azure.com/.default")
    return {"token": token.token, "expires_at": datetime.fromtimestamp(token.expires_on, UTC)}


def azure_options(endpoint: str, scope: str) -> dict[str, Any]:
    """Keywords for an Azure SDK client: the credential, no retries of its own, and plain HTTP to loopback alone."""
    from azure.core.pipeline.policies import BearerTokenCredentialPolicy

    require_tls(endpoint)

    class SignIn(BearerTokenCredentialPolicy[Any, Any]):
        def on_request(self, request: Any) -> None:
            require_tls(request.http_request.url)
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
    address = urlsplit(url)
    if address.scheme != "https" and address.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise InputError(f"An Azure token is sent over HTTPS alone. Write https://{address.hostname}.")


class AzureToken:
    """The Authorization header for one scope. Requests share a token, which is renewed before it expires."""

    def __init__(self, scope: str) -> None:
        self._scope = scope
        self._token: AccessToken | None = None
        self._renewing = asyncio.Lock()

    async def headers(self) -> dict[str, str]:
        async with self._renewing:
            if self._token is None or self._token.expires_on - time.time() < RENEW_BEFORE:
                self._token = await asyncio.to_thread(azure_credential().get_token, self._scope)
        return {"Authorization": f"Bearer {self._token.token}"}
