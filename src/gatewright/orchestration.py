"""The one place that knows whether Prefect is on.

A flow runs through Prefect when `PREFECT_API_URL` is set, when `launch` is told to, or as a deployment.
Otherwise the same body runs in process, and Prefect is never imported.

Prefect stores the text of every exception, and that may quote production data. So Prefect sees only the type
of an error, while the caller of `launch` gets the error itself.
"""

import functools
import gc
import inspect
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar, cast

from gatewright.errors import InputError, SetupError, suggest

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")

MAX_WORKERS = 16

TELEMETRY_OFF = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}


@dataclass
class _FlowRun:
    started: bool = False
    state: str = "Completed"
    error: Exception | None = None


_flow_run: ContextVar[_FlowRun | None] = ContextVar("flow_run", default=None)


def flow(body: Callable[P, R]) -> Callable[P, R]:
    """Marks a flow. Where Prefect is loaded already, as when deploying, the result is a real Prefect flow."""
    return _prefect_flow(body) if "prefect" in sys.modules else body


def task(body: Callable[P, R]) -> Callable[P, R]:
    """Marks a step of a flow. It is a task run when its flow runs through Prefect, and else a plain call."""

    @functools.wraps(body)
    def step(*args: P.args, **kwargs: P.kwargs) -> R:
        if _flow_run.get() is None:
            return body(*args, **kwargs)
        # A closure keeps the arguments from Prefect, which would walk through all of them.
        return cast(R, _prefect_task(body.__name__)(lambda: body(*args, **kwargs)).value)

    return step


def launch(target: Callable[..., R], *, prefect: bool = False, **parameters: Any) -> R:
    """Run a flow. Its parameters are small JSON values."""
    body = cast(Callable[..., R], getattr(target, "body", target))
    through_prefect = prefect or bool(os.environ.get("PREFECT_API_URL"))
    run = _FlowRun() if through_prefect else None
    token = _flow_run.set(run)
    try:
        return body(**parameters) if run is None else _launch_through_prefect(body, run, parameters)
    finally:
        _flow_run.reset(token)


def conclude(state: str, markdown: Callable[[], str], key: str) -> None:
    """Under Prefect, name the state in which the flow will end and attach a Markdown artifact."""
    if run := _flow_run.get():
        from prefect.artifacts import create_markdown_artifact

        create_markdown_artifact(markdown(), key=key)
        run.state = state


def announce(event: str, project: str, payload: dict[str, Any]) -> None:
    """Under Prefect, emit the event `gatewright.EVENT`."""
    if _flow_run.get():
        from prefect.events import emit_event

        emit_event(f"gatewright.{event}", resource_of(project), payload=payload)


def resource_of(project: str) -> dict[str, Any]:
    return {"prefect.resource.id": f"gatewright.project.{project}"}


def deployable(target: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    """The flow as Prefect's own, if it takes those parameters."""
    body = getattr(target, "body", target)
    known = inspect.signature(body).parameters
    for name in parameters.keys() - known.keys():
        raise InputError(f"`{name}` is no option of {body.__name__}. {suggest(name, known)}")
    return _prefect_flow(body)


def map_shards(function: Callable[[S], R], shards: Sequence[S], dask: str | None = None) -> Iterator[R]:
    """Each shard's result, in order, from other processes. Only a few are under way at once, so memory stays flat."""
    with _workers(dask, len(shards)) as (submit, workers):
        running: deque[Any] = deque()
        for shard in shards:
            running.append(submit(function, shard))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def _workers(dask: str | None, shards: int) -> Iterator[tuple[Callable[..., Any], int]]:
    """How to submit work, and to how many. Shards are no Prefect tasks: their results are not yet redacted."""
    if dask:
        with _dask_client(dask) as client:
            yield functools.partial(client.submit, pure=False), max(sum(client.nthreads().values()), 1)
        return
    import loky

    workers = min(loky.cpu_count(), MAX_WORKERS, shards)
    yield loky.get_reusable_executor(workers, initializer=raise_gc_threshold).submit, workers


def _dask_client(address: str) -> Any:
    import_prefect()
    try:
        from prefect_dask.client import PrefectDaskClient

        local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        return PrefectDaskClient(**local) if address == "local" else PrefectDaskClient(address, timeout=20)
    except ImportError:
        raise SetupError(
            "`dask` is set in gatewright.yaml, and needs the extra: pip install 'gatewright[dask]'."
        ) from None
    except OSError:
        raise SetupError(
            f"No Dask scheduler answers at {address}. Start it, or remove `dask` from gatewright.yaml."
        ) from None


class _Result:
    """Hides a result from Prefect, which would walk through it."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _launch_through_prefect(body: Callable[..., R], run: _FlowRun, parameters: dict[str, Any]) -> R:
    os.environ.setdefault(
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL"
    )  # The caller reports, and the server logs.
    try:
        return cast(R, _prefect_flow(body)(**parameters).value)
    except Exception as error:
        if run.started:
            raise (run.error or error) from None
        cause = str(error).partition("\n")[0]
        advice = "Start the server, or unset PREFECT_API_URL to run without it."
        raise SetupError(f"Prefect could not start the run: {cause} {advice}") from None


def _guarded(name: str, call: Callable[[], Any]) -> _Result:
    run = _flow_run.get() or _FlowRun()
    try:
        return _Result(call())
    except Exception as error:
        hidden = isinstance(error, StepFailed)
        run.error = run.error if hidden else error
        message = str(error) if hidden else f"{name} raised {type(error).__name__}"
    raise StepFailed(message)  # Outside the handler, so that the cause is not chained.


class StepFailed(Exception):
    """What Prefect sees of an error."""


@functools.cache
def _prefect_flow(body: Callable[..., Any]) -> Any:
    prefect = import_prefect()

    @functools.wraps(body)
    def tracked(*args: Any, **kwargs: Any) -> Any:
        run = _flow_run.get() or _FlowRun()
        run.started = True
        token = _flow_run.set(run)
        try:
            result = _guarded(body.__name__, lambda: body(*args, **kwargs))
        finally:
            _flow_run.reset(token)
        return prefect.states.Completed(name=run.state, data=result)

    deployable = prefect.flow(tracked, persist_result=False, log_prints=False)
    deployable.body = body
    return deployable


@functools.cache
def _prefect_task(name: str) -> Any:
    prefect = import_prefect()

    def run(call: Callable[[], Any]) -> _Result:
        return _guarded(name, call)

    return prefect.task(run, name=name, cache_policy=prefect.cache_policies.NO_CACHE, persist_result=False)


def raise_gc_threshold() -> None:
    """For a process of our own. Runs hold no cycles, and looking for some took a quarter of a large gate's time."""
    gc.set_threshold(200_000, 20, 100)


def quiet_prefect() -> None:
    """Its telemetry is off, here and in child processes, unless the user has set one of these variables."""
    for name, value in TELEMETRY_OFF.items():
        os.environ.setdefault(name, value)


def import_prefect() -> Any:
    quiet_prefect()
    import prefect.cache_policies
    import prefect.settings
    import prefect.states

    return prefect
