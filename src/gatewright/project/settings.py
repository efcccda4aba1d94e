"""The keys of gatewright.yaml. A section that belongs to one package, such as `agents`, is defined there."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from gatewright.agents.settings import AgentSettings, Budget, Hooks
from gatewright.endpoints.settings import FoundrySettings, ModelSettings
from gatewright.privacy import PrivacySettings
from gatewright.runs import JsonObject
from gatewright.traces.settings import TraceSettings

SETTINGS_FILE = "gatewright.yaml"


class WatchSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    webhook: str | None = None
    """Where alerts are sent. It is a secret, so it is usually written as `${NAME}`."""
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


class Schedule(Struct, forbid_unknown_fields=True, kw_only=True):
    cron: str | None = None
    timezone: str = "UTC"
    every: Annotated[float, Meta(gt=0)] | None = None
    """The seconds between two runs."""
    options: JsonObject = {}
    """The options of the flow's command."""

    def __post_init__(self) -> None:
        if (self.cron is None) == (self.every is None):
            raise ValueError("A schedule needs either `cron` or `every`")


class Stores(Struct, forbid_unknown_fields=True, kw_only=True):
    work: str | None = None
    datasets: str | None = None


class Settings(Struct, forbid_unknown_fields=True, kw_only=True):
    """The whole file. Paths in it are relative to the project."""

    name: str | None = None
    """The name in the project's deployments and events. By default it is the folder's name."""
    contract: str | None = None
    dataset: str | None = None
    intents: list[str] = []
    """Every intent that the agent should handle, so that one with no case is named as a gap."""
    candidate: str | None = None
    baseline: str | None = None
    agents: dict[str, str | AgentSettings] = {}
    tools: dict[str, str] = {}
    """The real tools, each as FILE_OR_MODULE:FUNCTION."""
    judge: ModelSettings | None = None
    hooks: Hooks = field(default_factory=Hooks)
    concurrency: Annotated[int, Meta(ge=1)] = 16
    timeout: Annotated[float, Meta(gt=0)] = 120
    repeats: int = 1
    shadow: bool = False
    budget: Budget = field(default_factory=Budget)
    foundry: FoundrySettings = field(default_factory=FoundrySettings)
    traces: TraceSettings = field(default_factory=TraceSettings)
    watch: WatchSettings = field(default_factory=WatchSettings)
    privacy: PrivacySettings = field(default_factory=PrivacySettings)
    schedules: dict[Literal["nightly", "harvest", "watch"], Schedule] = {}
    store: str | Stores = field(default_factory=Stores)
    """One object-store URL for the work store and the datasets, or one for each."""
    dask: str | None = None
    """A scheduler's address, or `local`."""
    retention_days: Annotated[int, Meta(ge=1)] = 90
    """How long candidate rows and stored trials are kept."""
