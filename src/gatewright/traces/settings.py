"""The `traces` section of gatewright.yaml."""

from typing import Annotated

from msgspec import Meta, Struct


class AppInsightsSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    """The Application Insights workspace that harvest and watch read."""

    workspace: str
    """The Log Analytics workspace's id."""
    resource: str | None = None
    """The Application Insights resource's id, where the workspace is shared."""
    endpoint: str = "https://api.loganalytics.io"
    first_hours: Annotated[float, Meta(gt=0)] = 24
    """How far back the first read goes."""
    lag_seconds: Annotated[float, Meta(ge=0)] = 300
    """A window ends this long ago, so that its spans have arrived."""


class TraceSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    """Where harvest and watch read traces when a command names none."""

    paths: list[str] = []
    """Files, folders and globs, relative to the project."""
    app_insights: AppInsightsSettings | None = None
