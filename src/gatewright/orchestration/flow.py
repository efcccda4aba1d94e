"""The `flow` decorator. A flow has one body, which runs through Prefect where there is a server, and else in process.

Either way, the caller gets the flow's own result or its own error.
"""

import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, cast

from gatewright.orchestration.configuration import configured_server, is_inside_a_flow, turn_telemetry_off
from gatewright.orchestration.reporting import RunSummary, tracked

if TYPE_CHECKING:
    from gatewright.orchestration.prefect_flow import PrefectFlow

P = ParamSpec("P")
R = TypeVar("R")

_choice: ContextVar[bool | None] = ContextVar("use_prefect", default=None)


class Flow(Generic[P, R]):
    """A flow that imports Prefect only when it runs there, or when one of Prefect's methods is asked for."""

    def __init__(self, body: Callable[P, R], summarize: Callable[[R], RunSummary], artifact_key: str) -> None:
        functools.update_wrapper(self, body)
        self.body, self.summarize, self.artifact_key = body, summarize, artifact_key

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if _should_use_prefect():
            # The caller reports errors and the server keeps the log, so Prefect need not print them too.
            os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
            return cast(R, self._as_prefect_flow().run_for_caller(args, kwargs))
        token = tracked.set(False)
        try:
            return self.body(*args, **kwargs)
        finally:
            tracked.reset(token)

    def __getattr__(self, name: str) -> Any:
        """Lend the methods of a Prefect flow, such as `serve` and `with_options`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._as_prefect_flow(), name)

    def _as_prefect_flow(self) -> "PrefectFlow":
        turn_telemetry_off()
        from gatewright.orchestration.prefect_flow import PrefectFlow

        return PrefectFlow.of(self)


def flow(*, summarize: Callable[[R], RunSummary], artifact_key: str) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Make a flow of a function whose parameters are small JSON values. `summarize` says how a run of it ended."""

    def decorate(body: Callable[P, R]) -> Flow[P, R]:
        made = Flow(body, summarize, artifact_key)
        # Prefect loads a deployment only from an instance of its own class. Calling either does the same.
        return cast(Flow[P, R], made._as_prefect_flow()) if "prefect" in sys.modules else made

    return decorate


@contextmanager
def using_prefect(choice: bool | None) -> Iterator[None]:
    """Run the flows that are called inside through Prefect (True), in process (False), or as configured (None)."""
    token = _choice.set(choice)
    try:
        yield
    finally:
        _choice.reset(token)


def _should_use_prefect() -> bool:
    choice = _choice.get()
    return choice if choice is not None else configured_server() is not None or is_inside_a_flow()
