"""The product's one HTTP client. It waits out throttling, and otherwise never sends a request twice."""

import functools
import socket
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

import msgspec

from gatewright.endpoints.secrets import scrub
from gatewright.endpoints.throttling import MAX_WAIT, Throttle, retry_after
from gatewright.errors import GatewrightError, SetupError, quoted
from gatewright.runs import Json
from gatewright.runs.json_values import decode_json

if TYPE_CHECKING:
    import aiohttp

CONNECT_TIMEOUT = 10


class RequestFailed(GatewrightError):
    """One request got no usable answer. Another might."""


class Unreachable(RequestFailed):
    """No connection was made, so the request was never sent."""


class Response(msgspec.Struct):
    """An HTTP response whose body has been read."""

    status: int
    headers: Mapping[str, str]
    """The headers. Their names match in any letter case."""
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace")

    def json(self) -> Json:
        try:
            return decode_json(self.text)
        except (ValueError, RecursionError):
            content_type = self.headers.get("content-type")
            kind = quoted(content_type) if content_type else "no content type"
            raise RequestFailed(f"The answer is not JSON (HTTP {self.status}, {kind}).") from None


class Http:
    """Connections for one event loop. It follows no redirect and keeps no cookie, so trials share no state."""

    def __init__(self, *, timeout: float | None = None, max_wait: float = MAX_WAIT) -> None:
        self._timeout = timeout
        self._throttles: dict[str, Throttle] = defaultdict(lambda: Throttle(max_wait))
        self._session: aiohttp.ClientSession | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    @property
    def session(self) -> "aiohttp.ClientSession":
        """The pool of connections, which is opened on first use. An SDK may share it."""
        import aiohttp

        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=self._timeout, sock_connect=CONNECT_TIMEOUT),
            )
        return self._session

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def request(
        self, method: str, url: str, *, headers: Mapping[str, str] | None = None, json: Json = None
    ) -> Response:
        """Return the response, whatever its status. Raise RequestFailed if none came, or throttling did not end."""
        body = None if json is None else msgspec.json.encode(json)
        all_headers = {"Content-Type": "application/json"} if body else {}
        all_headers.update(headers or {})
        return await self.paced(url, lambda: self._send(method, url, all_headers, body))

    async def paced(self, url: str, send: Callable[[], Awaitable[Response]]) -> Response:
        """Call `send` until its response is not throttling. It may use another transport, such as an SDK's."""
        throttle = self._throttles[origin(url)]
        while True:
            await throttle.wait()
            response = await send()
            if not _is_throttled(response):
                throttle.note_acceptance()
                return response
            asked_seconds = retry_after(response.headers)
            if not throttle.back_off(asked_seconds):
                wait = f" and asks for a wait of {asked_seconds:.0f} s" if asked_seconds else ""
                advice = "Lower the concurrency, or raise the quota."
                raise RequestFailed(f"{origin(url)} is still throttling (HTTP {response.status}){wait}. {advice}")

    async def _send(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> Response:
        import aiohttp

        host = origin(url)
        try:
            async with self.session.request(
                method, url, headers=headers, data=body, allow_redirects=False, proxy=proxy_for(host)
            ) as answer:
                return Response(answer.status, answer.headers, await answer.read())
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise request_failure(error, host, self._timeout) from None


def request_failure(error: BaseException, host: str, timeout: float | None) -> RequestFailed:
    """Turn an error of aiohttp's into one that is safe to show. Its own text may quote the address or a header."""
    import aiohttp

    if isinstance(error, aiohttp.ClientConnectorError):
        return Unreachable(f"Could not connect to {host}: {scrub(str(error.os_error))}.")
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return Unreachable(f"Could not connect to {host} within {CONNECT_TIMEOUT} s.")
    if isinstance(error, TimeoutError):
        return RequestFailed(f"{host} did not answer within {timeout} s.")
    return RequestFailed(f"The request to {host} failed: {type(error).__name__}.")


def origin(url: str) -> str:
    """Return an address's scheme and host, without the parts that may hold a secret or a user's text."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def check_listening(url: str) -> str:
    """Show that something takes connections at the address. No request is sent, because one might start work."""
    parts = urlsplit(url)
    usual_port = 443 if parts.scheme == "https" else 80
    try:
        socket.create_connection((parts.hostname, parts.port or usual_port), timeout=CONNECT_TIMEOUT).close()
    except (OSError, ValueError):
        raise SetupError(f"Nothing answers at {parts.hostname}. Check the address, and that it is running.") from None
    return f"{parts.hostname} takes connections."


def _is_throttled(response: Response) -> bool:
    if response.status == 429:
        return b"insufficient_quota" not in response.body  # OpenAI's word for an unpaid bill: waiting will not help.
    return response.status == 503 and "retry-after" in response.headers


@functools.cache
def proxy_for(host: str) -> str | None:
    """Look up the environment's proxy for a host, once. aiohttp's `trust_env` does it in a thread for each request."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(host)
    return None if proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)
