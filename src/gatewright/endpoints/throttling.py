"""Waits out rate limits, and retries an errored attempt once.

Time spent waiting counts towards neither a trial's time limit nor its latency.
"""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

import tenacity

T = TypeVar("T")

MAX_WAIT = 180.0
"""The seconds for which an endpoint may refuse every request before waiting is given up."""


class Stopwatch:
    """Times a piece of work and holds its time limit. It stands still while that work is throttled."""

    def __init__(self, limit: asyncio.Timeout) -> None:
        self._limit = limit
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def expired(self) -> bool:
        return self._limit.expired()

    def discount(self, seconds: float) -> None:
        """Take some seconds off the time so far, and put the limit off by as much."""
        self._started += seconds
        deadline = self._limit.when()
        if deadline is not None and not self._limit.expired():
            self._limit.reschedule(deadline + seconds)


_stopwatches: ContextVar[tuple[Stopwatch, ...]] = ContextVar("stopwatches", default=())


@asynccontextmanager
async def time_limit(seconds: float | None) -> AsyncIterator[Stopwatch]:
    """Limit the time as `asyncio.timeout` does, but leave out any time spent waiting out a rate limit."""
    async with asyncio.timeout(seconds) as limit:
        stopwatch = Stopwatch(limit)
        token = _stopwatches.set((*_stopwatches.get(), stopwatch))
        try:
            yield stopwatch
        finally:
            _stopwatches.reset(token)


class Throttle:
    """One endpoint's rate limit. When one request is told to wait, all wait."""

    def __init__(self, max_wait: float = MAX_WAIT) -> None:
        self._max_wait = max_wait
        self._resume_at = 0.0
        self._refusing_since: float | None = None

    async def wait(self) -> None:
        """Sleep until requests may be sent again."""
        while (left := self._resume_at - time.monotonic()) > 0:
            left *= random.uniform(1, 1.2)  # So that those waiting do not all return at once.
            for stopwatch in _stopwatches.get():
                stopwatch.discount(left)
            await asyncio.sleep(left)

    def note_acceptance(self) -> None:
        self._refusing_since = None

    def back_off(self, asked_seconds: float | None) -> bool:
        """Put off all requests after a refusal, and say whether to try again.

        The answer is no if, after the wait, the endpoint would have accepted nothing for `max_wait`.
        """
        now = time.monotonic()
        self._refusing_since = self._refusing_since or now
        so_far = now - self._refusing_since
        seconds = min(max(so_far, 0.5), 8) if asked_seconds is None else max(asked_seconds, 0.05)
        if so_far + seconds > self._max_wait:
            return False
        self._resume_at = max(self._resume_at, now + seconds)
        return True


async def retry_once(attempt: Callable[[], Awaitable[T]], errored: Callable[[T], bool]) -> T:
    """Make an attempt, and if it errored, exactly one more. The last result stands, whatever it is."""
    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_result(errored),
        stop=tenacity.stop_after_attempt(2),
        wait=tenacity.wait_random(0.05, 0.2),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )

    async def call() -> T:  # Tenacity awaits only what is declared with `async def`.
        return await attempt()

    return await retrying(call)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a response asks to wait. It may give them as milliseconds, seconds or a date."""
    from email.utils import parsedate_to_datetime

    with suppress(KeyError, ValueError):
        return int(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        value = headers["retry-after"]
        if value.replace(".", "", 1).isdigit():
            return float(value)
        return parsedate_to_datetime(value).timestamp() - time.time()
    return None
