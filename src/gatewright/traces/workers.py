"""Reads shards in other processes. This work is not a Prefect task, because its results are not yet redacted."""

import gc
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

    from distributed import Client

Item = TypeVar("Item")
MAX_WORKERS = 16


def map_shards(
    function: Callable[[Item], bytes], shards: Sequence[Item], connect: "Callable[[], Client] | None" = None
) -> Iterator[bytes]:
    """Yield each shard's result, in order. Only a few are under way at once, so memory stays flat.

    They run in one process for each core, or on the Dask client that `connect` makes.
    """
    with _workers(connect, len(shards)) as (submit, workers):
        running: deque[Future[bytes]] = deque()
        for shard in shards:
            running.append(submit(function, shard))
            if len(running) > 2 * workers:
                yield _result(running.popleft())
        while running:
            yield _result(running.popleft())


def raise_gc_threshold() -> None:
    """Collect garbage less often, which saves a quarter of a large gate's time. Call it only in the CLI and workers."""
    gc.set_threshold(200_000, 20, 100)


@contextmanager
def _workers(
    connect: "Callable[[], Client] | None", shards: int
) -> Iterator[tuple[Callable[..., "Future[bytes]"], int]]:
    """Yield the function that submits work, and the number of workers."""
    if connect:
        with connect() as client:
            yield partial(client.submit, pure=False), max(sum(client.nthreads().values()), 1)
        return
    import loky

    workers = min(loky.cpu_count(), MAX_WORKERS, shards)
    yield loky.get_reusable_executor(workers, initializer=raise_gc_threshold).submit, workers


def _result(future: "Future[bytes]") -> bytes:
    if error := future.exception():
        raise error  # From here, so that `shareable_message` knows a worker's error for Gatewright's own.
    return future.result()
