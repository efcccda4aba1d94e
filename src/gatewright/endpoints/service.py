"""Tells a fault of set-up, which no retry mends, from the failure of one request."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Self
from urllib.parse import urlsplit

from gatewright.endpoints.http import Http, RequestFailed, Response, Unreachable, origin
from gatewright.endpoints.secrets import expand, scrub
from gatewright.errors import InputError, SetupError, quoted
from gatewright.runs import Json

FILTER_CODES = {"content_filter", "content_policy_violation", "ResponsibleAIPolicyViolation"}
SETTING_CODES = {"unsupported_parameter", "unsupported_value", "unknown_parameter", "invalid_function_parameters"}
MAX_QUOTE_LENGTH = 300
PLAIN_CODE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}|[0-9]{3}")
"""An error code that is an identifier or an HTTP status, and so holds no production text."""


class Refused(RequestFailed):
    """The service answered with an error."""

    def __init__(self, message: str, status: int, code: str | None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class ContentFiltered(Refused):
    """The service's content filter blocked the prompt."""


class Service:
    """One remote service. Its failures become a SetupError that gives the fix, or else a RequestFailed.

    An unreachable host, a 403 or a 404 is a fault of set-up only if no request has succeeded, nor does among those
    under way. Otherwise it concerns one request, as when a firewall dislikes one case.
    """

    def __init__(self, name: str, *, fix_access: str, fix_address: str, timeout: float | None = None) -> None:
        self.name = name
        self.http = Http(timeout=timeout)
        self._fix_access = fix_access
        self._fix_address = fix_address
        self._has_worked = False
        self._under_way = 0
        self._settled = asyncio.Event()
        """The event that a request has succeeded, or that none is under way."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.http.close()

    async def send(self, method: str, url: str, headers: Mapping[str, str], json: Json = None) -> Response:
        """Send a request and return its successful response, or raise SetupError or RequestFailed."""
        return await self.checked(lambda: self.http.request(method, url, headers=headers, json=json))

    async def checked(self, exchange: Callable[[], Awaitable[Response]]) -> Response:
        """Make an exchange by any transport, and raise its failure as `send` does."""
        try:
            response = await self._track(exchange)
        except Unreachable as error:
            if await self._works():
                raise
            raise SetupError(f"{self.name}: {error} Check that it is running. {self._fix_address}") from None
        if response.ok:
            return response
        refusal = self._refusal(response)
        if fix := await self._setup_fix(refusal):
            raise SetupError(f"{refusal} {fix}")
        raise refusal

    async def _track(self, exchange: Callable[[], Awaitable[Response]]) -> Response:
        """Make an exchange, and keep count of those under way and of whether any has succeeded."""
        self._under_way += 1
        self._settled.clear()
        try:
            response = await exchange()
            self._has_worked |= response.ok
            return response
        finally:
            self._under_way -= 1
            if self._has_worked or not self._under_way:
                self._settled.set()

    async def _works(self) -> bool:
        """Say whether any request has succeeded. If none has yet, wait for those under way."""
        if not self._has_worked:
            await self._settled.wait()
        return self._has_worked

    async def _setup_fix(self, refusal: Refused) -> str | None:
        """Return what the user must mend, or None if the refusal concerns only this request."""
        if refusal.code == "insufficient_quota":
            return "Add credit to the account, or raise its spending limit."
        if refusal.code in SETTING_CODES:
            return "Correct that setting."
        if isinstance(refusal, ContentFiltered):
            return None
        if refusal.status == 401 or (refusal.status == 403 and not await self._works()):
            return self._fix_access
        if (refusal.status in (404, 405) or refusal.status < 400) and not await self._works():
            return self._fix_address
        return None

    def _refusal(self, response: Response) -> Refused:
        code, explanation = _error_of(response)
        explanation = " ".join(scrub(explanation).split())[:MAX_QUOTE_LENGTH].rstrip(".")
        message = f"{self.name} answered HTTP {response.status}"
        if code:
            message += f" ({shown_code(code)})"
        if explanation and response.status != 401:  # A 401 often quotes part of the key, which `scrub` would not know.
            message += f": {quoted(explanation)}"
        error_type = ContentFiltered if code in FILTER_CODES else Refused
        return error_type(f"{message}.", response.status, code)


def shown_code(code: object) -> str:
    """Write a service's error code or status for a message. Anything but a plain identifier is quoted."""
    text = scrub(str(code))
    return text if PLAIN_CODE.fullmatch(text) else quoted(text[:MAX_QUOTE_LENGTH])


def _error_of(response: Response) -> tuple[str | None, str]:
    """Return an error's code and message, from the forms of OpenAI, Azure, vLLM, Ollama and FastAPI."""
    with suppress(RequestFailed, AttributeError):
        body = response.json()
        error = body.get("error") or body.get("detail") or body
        if isinstance(error, str):
            return None, error
        code = error.get("code")
        return scrub(code) if isinstance(code, str) else None, str(error.get("message") or "")
    return None, ""


def address(url: str, setting: str) -> str:
    """Fill in each `${NAME}` in a configured address, and check it. `setting` names it in an error."""
    url = expand(url.strip(), secret=False)
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            if parts.username:
                raise InputError(f"{setting} holds a user name. Send it to {origin(url)} in a header instead.")
            return url
    raise InputError(f"{setting} is not a web address. Write it in full, starting with https:// or http://.")
