"""A user's project: its folder, the defaults in gatewright.yaml, and its stores."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from gatewright.agents.settings import AgentSettings, Budget, Hooks
from gatewright.endpoints.settings import FoundrySettings, ModelSettings
from gatewright.errors import InputError
from gatewright.monitoring.settings import WatchSettings
from gatewright.privacy import PrivacySettings, Redactor
from gatewright.store import Store
from gatewright.store.remote import url_of
from gatewright.store.yaml_file import YamlFile
from gatewright.traces.settings import TraceSettings

SETTINGS_FILE = "gatewright.yaml"
KEY_VARIABLE = "GATEWRIGHT_REDACTION_KEY"
KEY_FILE = "redaction.key"


class Schedule(Struct, forbid_unknown_fields=True, kw_only=True):
    cron: str | None = None
    timezone: str = "UTC"
    every: Annotated[float, Meta(gt=0)] | None = None
    """Seconds."""
    options: dict[str, Any] = {}
    """Those of the flow's command."""

    def __post_init__(self) -> None:
        if (self.cron is None) == (self.every is None):
            raise ValueError("A schedule needs either `cron` or `every`")


class Stores(Struct, forbid_unknown_fields=True, kw_only=True):
    work: str | None = None
    datasets: str | None = None


class Settings(Struct, forbid_unknown_fields=True, kw_only=True):
    """gatewright.yaml. Paths in it are relative to the project."""

    name: str | None = None
    """Tells its deployments and events from those of other projects. Without it, the folder's name."""
    contract: str | None = None
    dataset: str | None = None
    intents: list[str] = []
    """All that the agent should handle, so that one with no case is named as a gap."""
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


class Project:
    def __init__(self, folder: str | Path = ".") -> None:
        self.root = Path(folder).absolute()
        if not self.root.is_dir():
            raise InputError("There is no such project folder. `gatewright init` starts one.", folder)
        path = Path(folder) / SETTINGS_FILE
        self.settings = YamlFile(path).convert(Settings) if path.exists() else Settings()
        self.name = re.sub(r"[^\w-]+", "-", self.settings.name or self.root.resolve().name)
        given = self.settings.store
        urls = (
            Stores(work=f"{given.rstrip('/')}/work", datasets=f"{given.rstrip('/')}/datasets")
            if isinstance(given, str)
            else given
        )
        self.local = Store(self.root / ".gatewright", private=True)
        self.work = _remote(urls.work) if urls.work else self.local
        self.datasets = _remote(urls.datasets) if urls.datasets else Store(self.root / "datasets")
        self.signoffs = Store(self.root / "signoffs")
        self.calibrations = Store(self.root / "calibrations")

    @property
    def dataset_name(self) -> str | None:
        """Of the default dataset, unless that is a plain file."""
        name = (self.settings.dataset or "").partition("@")[0]
        return name if name and "/" not in name and not (self.root / name).is_file() else None

    @cached_property
    def redactor(self) -> Redactor:
        settings = self.settings.privacy
        return Redactor(
            self._redaction_key(), replace(settings, model=settings.model and str(self.root / settings.model))
        )

    def _redaction_key(self) -> bytes:
        """From the environment, or else made once and kept in the work store, which git ignores."""
        if given := os.environ.get(KEY_VARIABLE, "").strip():
            return given.encode()
        if self.work.get(KEY_FILE) is None:
            self.work.create(KEY_FILE, os.urandom(32).hex().encode())
        return (self.work.get(KEY_FILE) or b"").strip()

    def find(self, name: str | Path) -> Path:
        """A path that the user gave: below the project if it is there, and else from the current folder."""
        inside = self.root / name
        return inside if inside.exists() and self.root != Path.cwd() else Path(name)


def _remote(url: str) -> Store:
    from gatewright.endpoints.azure import storage_token

    if not url_of(url) or "?" in url:
        form = "az://CONTAINER/PATH or https://ACCOUNT.blob.core.windows.net/CONTAINER/PATH"
        raise InputError(f"`store` takes a URL with no signature in it, such as {form}.", SETTINGS_FILE)
    return Store(url.rstrip("/"), token=storage_token)
