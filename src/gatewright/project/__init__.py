"""A user's project: its folder, the defaults in gatewright.yaml, and its stores."""

import os
import re
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from gatewright.errors import InputError
from gatewright.privacy import Redactor
from gatewright.project.settings import SETTINGS_FILE, Settings, Stores
from gatewright.store import Store
from gatewright.store.remote import url_of
from gatewright.store.yaml_file import YamlFile
from gatewright.user_code.loader import CodeLoader

KEY_VARIABLE = "GATEWRIGHT_REDACTION_KEY"
KEY_FILE = "redaction.key"


class Project:
    """A project as it stands when it is opened. Each flow opens its own, so no two share settings or loaded code."""

    def __init__(self, folder: str | Path = ".") -> None:
        self.root = Path(folder).absolute()
        if not self.root.is_dir():
            raise InputError("There is no such project folder. `gatewright init` starts one.", folder)
        path = Path(folder) / SETTINGS_FILE
        self.settings = YamlFile(path).convert(Settings) if path.exists() else Settings()
        self.name = re.sub(r"[^\w-]+", "-", self.settings.name or self.root.resolve().name)
        self.code = CodeLoader()
        urls = _store_urls(self.settings.store)
        self.local = Store(self.root / ".gatewright", private=True)
        """The private folder on this machine. It is also the work store, unless that is shared."""
        self.work = _remote_store(urls.work) if urls.work else self.local
        self.datasets = _remote_store(urls.datasets) if urls.datasets else Store(self.root / "datasets")
        self.signoffs = Store(self.root / "signoffs")
        self.calibrations = Store(self.root / "calibrations")

    @property
    def dataset_name(self) -> str | None:
        """The name of the default dataset, or None if there is none or it is a plain file."""
        name = (self.settings.dataset or "").partition("@")[0]
        return name if name and "/" not in name and not (self.root / name).is_file() else None

    @cached_property
    def redactor(self) -> Redactor:
        privacy = self.settings.privacy
        return Redactor(self._redaction_key(), replace(privacy, model=privacy.model and str(self.root / privacy.model)))

    def find(self, name: str | Path) -> Path:
        """Resolve a path that the user gave: below the project if it is there, and else from the current folder."""
        inside = self.root / name
        return inside if inside.exists() and self.root != Path.cwd() else Path(name)

    def _redaction_key(self) -> bytes:
        """Read the key from the environment. If none is set, one is made once and kept in the work store."""
        if given := os.environ.get(KEY_VARIABLE, "").strip():
            return given.encode()
        if self.work.get(KEY_FILE) is None:
            self.work.create(KEY_FILE, os.urandom(32).hex().encode())
        return (self.work.get(KEY_FILE) or b"").strip()


def _store_urls(setting: str | Stores) -> Stores:
    if isinstance(setting, Stores):
        return setting
    return Stores(work=f"{setting.rstrip('/')}/work", datasets=f"{setting.rstrip('/')}/datasets")


def _remote_store(url: str) -> Store:
    from gatewright.endpoints.azure import storage_token

    if not url_of(url) or "?" in url:
        form = "az://CONTAINER/PATH or https://ACCOUNT.blob.core.windows.net/CONTAINER/PATH"
        raise InputError(f"`store` takes a URL with no signature in it, such as {form}.", SETTINGS_FILE)
    return Store(url.rstrip("/"), token=storage_token)
