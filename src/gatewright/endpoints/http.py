"""The product's one HTTP client. It waits out throttling, and otherwise never sends a request twice."""

import functools
import socket
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

import msgspec

from gatewright.endpoints.secrets import scrub
from gatewright.endpoints.throttling import MAX_WAIT, Throttle, retry_after
from gatewright.errors import GatewrightError, SetupError

if TYPE_CHECKING:
    import aiohttp

CONNECT_TIMEOUT = 10


class RequestFailed(GatewrightError):
    """One request got no usable answer. Another might."""


class Unreachable(RequestFailed):
    """No connection was made, so the request was never sent."""


class Response(msgspec.Struct):
    status: int
    headers: Mapping[str, str]
    """Names match in any case."""
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace")

    def json(self) -> Any:
        try:
            return msgspec.json.decode(self.text)
        except (ValueError, RecursionError):
            kind = self.headers.get("content-type", "no content type")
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

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def request(
        self, method: str, url: str, *, headers: Mapping[str, str] | None = None, json: Any = None
    ) -> Response:
        """The response, whatever its status. Raises RequestFailed if none came, or if throttling did not end."""
        body = None if json is None else msgspec.json.encode(json)
        headers = {**({"Content-Type": "application/json"} if body else {}), **(headers or {})}
        return await self.paced(url, lambda: self._send(method, url, headers, body))

    async def paced(self, url: str, send: Callable[[], Awaitable[Response]]) -> Response:
        """The first response that is not throttling. `send` may use another transport, such as an SDK's."""
        throttle = self._throttles[origin(url)]
        while True:
            await throttle.wait()
            response = await send()
            if not _is_throttled(response):
                throttle.accepted()
                return response
            if not throttle.refused(asked := retry_after(response.headers)):
                wait = f" and asks for a wait of {asked:.0f} s" if asked else ""
                advice = "Lower the concurrency, or raise the quota."
                raise RequestFailed(f"{origin(url)} is still throttling (HTTP {response.status}){wait}. {advice}")

    async def _send(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> Response:
        import aiohttp

        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=self._timeout, sock_connect=CONNECT_TIMEOUT),
        )
        host = origin(url)
        try:
            async with self._session.request(
                method, url, headers=headers, data=body, allow_redirects=False, proxy=_proxy(host)
            ) as answer:
                return Response(answer.status, answer.headers, await answer.read())
        except aiohttp.ClientConnectorError as error:
            raise Unreachable(f"Could not connect to {host}: {scrub(str(error.os_error))}.") from None
        except aiohttp.ConnectionTimeoutError:
            raise Unreachable(f"Could not connect to {host} within {CONNECT_TIMEOUT} s.") from None
        except TimeoutError:
            raise RequestFailed(f"{host} did not answer within {self._timeout} s.") from None
        except (aiohttp.ClientError, ValueError) as error:
            # Their text may quote the address or a header, and so a secret.
            raise RequestFailed(f"The request to {host} failed: {type(error).__name__}.") from None


def origin(url: str) -> str:
    """An address without the parts that may hold a secret or a user's text."""
    address = urlsplit(url)
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}"


def check_listening(url: str) -> str:
    """Show that something takes connections at the address. No request is sent, because one might start work."""
    address = urlsplit(url)
    try:
        socket.create_connection(
            (address.hostname, address.port or (443 if address.scheme == "https" else 80)), 10
        ).close()
    except (OSError, ValueError):
        raise SetupError(f"Nothing answers at {address.hostname}. Check the address, and that it is running.") from None
    return f"{address.hostname} takes connections."


def _is_throttled(response: Response) -> bool:
    if response.status == 429:
        return b"insufficient_quota" not in response.body  # OpenAI's word for an unpaid bill: waiting will not help.
    return response.status == 503 and "retry-after" in response.headers


@functools.cache
def _proxy(host: str) -> str | None:
    """Looked up once for a host. aiohttp's own `trust_env` does it in a thread for each request."""
    from urllib.request import getproxies, proxy_bypass

    address = urlsplit(host)
    return None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)
