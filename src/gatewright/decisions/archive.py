"""Stored decisions. Trials are written first, as shards; the record that names them comes last."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from gatewright.decisions.record import FORMAT, Decision
from gatewright.errors import InputError, StoreError
from gatewright.runs import Trial
from gatewright.runs.json_values import json_file
from gatewright.store import Store
from gatewright.store.parquet import from_parquet, to_parquet
from gatewright.store.text import read_text

BUNDLE_RECORD = "decision.json"
TIME_FORMAT = "%Y%m%d-%H%M%S"


def new_id() -> str:
    """Ids sort by time."""
    now = datetime.now(UTC)
    return f"{now:{TIME_FORMAT}}-{now.microsecond >> 4:04x}{os.urandom(2).hex()}"


def encode(decision: Decision) -> bytes:
    return json_file(decision, indent=1)


class _Format(msgspec.Struct):
    format: int


def decode(data: bytes | str, name: str) -> Decision:
    try:
        if (version := msgspec.json.decode(data, type=_Format).format) > FORMAT:
            raise StoreError(f"{name} has format {version}, from a later Gatewright. Upgrade to read it.")
        return msgspec.json.decode(data, type=Decision)
    except ValueError as error:
        raise StoreError(f"{name} is not a decision record: {error}.") from None


class Archive:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._written: dict[str, Sequence[Trial]] = {}

    def add_shard(self, decision_id: str, name: str, trials: Sequence[Trial]) -> str:
        key = f"trials/{decision_id}/{name}.parquet"
        self.store.create(key, to_parquet(trials, Trial))
        self._written[key] = trials
        return key

    def trials(self, shards: Iterable[str]) -> list[Trial]:
        return [trial for key in shards for trial in self._written.get(key) or self._read_shard(key)]

    def save(self, decision: Decision) -> None:
        self.store.create(f"decisions/{decision.id}.json", encode(decision))

    def ids(self) -> list[str]:
        """Oldest first."""
        return [Path(key).stem for key in self.store.list("decisions")]

    def all(self) -> Iterator[Decision]:
        return map(self.read, self.ids())

    def find(self, reference: str | None) -> tuple[Decision, "Archive"]:
        """A decision by its id, the start or end of one, or `latest`; or the one in a folder that `--out` wrote."""
        if reference and (path := Path(reference)).exists():
            path = path / BUNDLE_RECORD if path.is_dir() else path
            return decode(read_text(path), str(path)), Archive(Store(path.parent))
        ids = self.ids()
        wanted = reference or "latest"
        found = ids[-1:] if wanted == "latest" else [i for i in ids if i.startswith(wanted) or i.endswith(wanted)]
        if len(found) != 1:
            known = f"The latest are: {', '.join((found or ids)[-3:])}." if ids else "Run `gatewright gate` first."
            raise InputError(f"{'More than one' if found else 'No'} decision matches `{wanted}`. {known}")
        return self.read(found[0]), self

    def expire(self, days: int, keep: Collection[str] = ()) -> None:
        """Delete old trials, but for those of the decisions in `keep`. Records stay."""
        oldest = f"{datetime.now(UTC) - timedelta(days):{TIME_FORMAT}}"
        for key in self.store.list("trials"):
            found = re.match(r"trials/(\d{8}-[^/]+)/", key)
            if found and found[1] < oldest and found[1] not in keep:
                self.store.delete(key)

    def read(self, decision_id: str) -> Decision:
        key = f"decisions/{decision_id}.json"
        return decode(self.store.get(key) or b"", self.store.locate(key))

    def _read_shard(self, key: str) -> list[Trial]:
        if (data := self.store.get(key)) is None:
            raise StoreError(
                f"The trials in {self.store.locate(key)} have expired or were deleted. Run the gate again."
            )
        return from_parquet(data, Trial, self.store.locate(key))
