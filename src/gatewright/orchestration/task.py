"""The `task` decorator. A task is a Prefect task run inside a flow that runs through Prefect, and else a plain call."""

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from gatewright.errors import GatewrightError, InputError, UserCodeError, shareable_message
from gatewright.orchestration.reporting import RunFailed, tracked

P = ParamSpec("P")
R = TypeVar("R")

RETRY_DELAYS = [1.0, 4.0]
"""The seconds before each retry of an idempotent task."""


def task(run_name: str, *, idempotent: bool = False) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a task of a function. `run_name` may name its parameters, as in "Score the {side}".

    Prefect retries an idempotent task if a store or a service failed. A task that calls an agent is never idempotent.
    """

    def decorate(body: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(body)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            if not tracked.get():
                return body(*args, **kwargs)
            name = run_name.format_map(inspect.signature(body).bind(*args, **kwargs).arguments)
            return _run_as_task(functools.partial(body, *args, **kwargs), body.__name__, name, idempotent)

        return call

    return decorate


def _run_as_task(work: Callable[[], R], name: str, run_name: str, idempotent: bool) -> R:
    """Prefect sees no argument, result or error of the work: it would walk through the first two and store the last."""
    import prefect
    from prefect.cache_policies import NO_CACHE

    results: list[R] = []
    errors: list[Exception] = []

    def attempt() -> None:
        try:
            results.append(work())
            return
        except Exception as error:
            errors.append(error)
        raise RunFailed(shareable_message(errors[-1]))  # Outside the handler, so that the cause is not chained.

    state = prefect.Task(
        attempt,
        name=name,
        task_run_name=lambda: run_name,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_DELAYS) if idempotent else 0,
        retry_delay_seconds=RETRY_DELAYS,
        retry_condition_fn=lambda *_, **__: bool(errors) and _may_pass(errors[-1]),
    )(return_state=True)
    if results:
        return results[0]
    raise errors[-1] if errors else RunFailed(state.message)


def _may_pass(error: Exception) -> bool:
    """Say whether an error may be gone a moment later. Wrong input and broken code stay as they are."""
    return isinstance(error, GatewrightError | OSError) and not isinstance(error, InputError | UserCodeError)
