"""A Gatewright flow as an instance of Prefect's own class. Importing this module imports Prefect."""

import functools
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import prefect
from prefect.client.schemas.objects import State

from gatewright.errors import GatewrightError, InputError, SetupError, StoreError, UserCodeError, shareable_message
from gatewright.orchestration.configuration import is_inside_a_flow
from gatewright.orchestration.reporting import RunFailed, RunSummary, final_state, tracked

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
    has_options = False

    @classmethod
    def of(cls, original: "Flow[..., Any]") -> Self:
        @functools.wraps(original.body)
        def tracked_body(*args: object, **kwargs: object) -> object:
            if not is_inside_a_flow():  # It was called as `flow.fn`.
                return original.body(*args, **kwargs)
            return _run_tracked(original, args, kwargs)

        made = cls(tracked_body, persist_result=False, log_prints=False)
        made.original = original
        return made

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if PREFECT_KEYWORDS & kwargs.keys():
            return super().__call__(*args, **kwargs)
        return self.run_for_caller(args, kwargs) if self.has_options else self.original(*args, **kwargs)

    def with_options(self, **options: Any) -> "PrefectFlow":
        """Return a copy with other options, as Prefect does. It always runs through Prefect, where they hold."""
        copy = super().with_options(**options)
        copy.__class__ = PrefectFlow
        assert isinstance(copy, PrefectFlow)
        copy.original, copy.has_options = self.original, True
        return copy

    def run_for_caller(self, args: Sequence[object], kwargs: Mapping[str, object]) -> object:
        """Run through Prefect, and return or raise just as the flow's body did."""
        handover = _Handover()
        token = _handover.set(handover)
        try:
            state = self(*args, **kwargs, return_state=True)
        except Exception as error:
            if handover.result is None and handover.error is None:
                cause = str(error).partition("\n")[0]
                advice = "Start the server, or set PREFECT_API_URL to nothing to run without it."
                raise SetupError(f"Prefect could not start the run: {cause} {advice}") from None
        finally:
            _handover.reset(token)
        if handover.error:
            raise _as_shareable(handover.error) if is_inside_a_flow() else handover.error
        if handover.result is None:
            raise InputError(f"Prefect did not run the flow: {state.message}")
        return handover.result


def _as_shareable(error: Exception) -> Exception:
    """Withhold what an error quotes, and keep its type. Prefect would store it from the calling flow."""
    kinds = (InputError, SetupError, StoreError, UserCodeError, GatewrightError)
    return next((kind for kind in kinds if isinstance(error, kind)), RunFailed)(shareable_message(error))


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
