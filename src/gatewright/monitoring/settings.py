"""The `watch` section of gatewright.yaml."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class WatchSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    webhook: str | None = None
    """Its address, usually as `${NAME}`, since it is a secret."""
    format: Literal["slack", "teams", "json"] = "json"
    wait_minutes: Annotated[float, Meta(ge=0)] = 10
    """How long a trace may lack its root span before it is scored as it stands."""
    clear_minutes: Annotated[float, Meta(ge=0)] = 60
    """How long traffic must be free of a violation before its incident ends."""
    quiet_minutes: Annotated[float, Meta(gt=0)] = 120
    """The shortest silence that can raise an alert."""
    judge_share: Annotated[float, Meta(ge=0, le=1)] = 0.05
    judge_budget: Annotated[int, Meta(ge=0)] = 100
    """The most runs that are judged in one pass."""
    candidates: Annotated[int, Meta(ge=0)] = 100
    """The most failures of one pass that become candidate rows."""
    write_back: bool = False
    """Send scores to the Application Insights of APPLICATIONINSIGHTS_CONNECTION_STRING."""
