"""A Gatewright flow as an instance of Prefect's own class. Importing this module imports Prefect."""

import functools
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import prefect
from prefect.client.schemas.objects import State

from gatewright.errors import SetupError, shareable_message
from gatewright.orchestration.reporting import RunSummary, final_state, tracked

if TYPE_CHECKING:
    from gatewright.orchestration.flow import Flow

PREFECT_KEYWORDS = {"return_state", "wait_for"}


@dataclass
class _Handover:
    """Carries a flow's result or error to its caller, past Prefect, which must not see the error."""

    result: object = None
    error: Exception | None = None


_handover: ContextVar[_Handover | None] = ContextVar("handover", default=None)


class PrefectFlow(prefect.Flow[..., Any]):
    original: "Flow[..., Any]"

    @classmethod
    def of(cls, original: "Flow[..., Any]") -> Self:
        @functools.wraps(original.body)
        def tracked_body(*args: object, **kwargs: object) -> State[object]:
            return _run_tracked(original, args, kwargs)

        made = cls(tracked_body, persist_result=False, log_prints=False)
        made.original = original
        return made

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if PREFECT_KEYWORDS & kwargs.keys():
            return super().__call__(*args, **kwargs)
        return self.original(*args, **kwargs)

    def run_for_caller(self, args: Sequence[object], kwargs: Mapping[str, object]) -> object:
        """Run through Prefect, and return or raise just as the flow's body did."""
        handover = _Handover()
        token = _handover.set(handover)
        try:
            cause = self(*args, **kwargs, return_state=True).message
        except Exception as error:
            cause = str(error).partition("\n")[0]
        finally:
            _handover.reset(token)
        if handover.error:
            raise handover.error
        if handover.result is None:
            advice = "Start the server, or set PREFECT_API_URL to nothing to run without it."
            raise SetupError(f"Prefect could not start the run: {cause} {advice}")
        return handover.result


def _run_tracked(flow: "Flow[..., Any]", args: Sequence[object], kwargs: Mapping[str, object]) -> State[object]:
    handover = _handover.get() or _Handover()
    token = tracked.set(True)
    try:
        handover.result = flow.body(*args, **kwargs)
        summary = flow.summarize(handover.result)
    except Exception as error:
        handover.error, message = error, shareable_message(error)
        summary = RunSummary("Failed", message, "## Failed\n\n    " + " ".join(message.split()) + "\n")
    finally:
        tracked.reset(token)
    log = prefect.get_run_logger()
    (log.error if summary.state == "Failed" else log.info)(summary.message)
    return final_state(summary, flow.artifact_key, handover.result)
