"""Stored decisions. Trials are written first, as shards; the record that names them comes last."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from gatewright.decisions.record import FORMAT, Decision
from gatewright.errors import InputError, StoreError
from gatewright.runs import Trial
from gatewright.runs.json_values import json_file
from gatewright.store import Store, keys
from gatewright.store.parquet import from_parquet, to_parquet
from gatewright.store.text import read_text

BUNDLE_RECORD = "decision.json"


def matching_ids(reference: str, ids: Iterable[str]) -> list[str]:
    """Return the ids that a user may mean by a whole id, or by the start or the end of one."""
    return [known for known in ids if known.startswith(reference) or known.endswith(reference)]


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
        key = f"{keys.TRIALS}/{decision_id}/{name}.parquet"
        self.store.create(key, to_parquet(trials, Trial))
        self._written[key] = trials
        return key

    def trials(self, shards: Iterable[str]) -> list[Trial]:
        return [trial for key in shards for trial in self._written.get(key) or self._read_shard(key)]

    def save(self, decision: Decision) -> None:
        self.store.create(f"{keys.DECISIONS}/{decision.id}.json", encode(decision))
        self._linked(decision)

    def ids(self) -> list[str]:
        """Oldest first."""
        return [Path(key).stem for key in self.store.list(keys.DECISIONS)]

    def all(self) -> Iterator[Decision]:
        return map(self.read, self.ids())

    def find(self, reference: str | None) -> tuple[Decision, "Archive"]:
        """A decision by its id, the start or end of one, or `latest`; or the one in a folder that `--out` wrote."""
        if reference and (path := Path(reference)).exists():
            path = path / BUNDLE_RECORD if path.is_dir() else path
            bundle = Archive(Store(path.absolute().parent))
            return bundle._linked(decode(read_text(path), str(path))), bundle
        ids = self.ids()
        wanted = reference or "latest"
        found = ids[-1:] if wanted == "latest" else matching_ids(wanted, ids)
        if len(found) != 1:
            known = f"The latest are: {', '.join((found or ids)[-3:])}." if ids else "Run `gatewright gate` first."
            raise InputError(f"{'More than one' if found else 'No'} decision matches `{wanted}`. {known}")
        return self.read(found[0]), self

    def read(self, decision_id: str) -> Decision:
        key = f"{keys.DECISIONS}/{decision_id}.json"
        return self._linked(decode(self.store.get(key) or b"", self.store.locate(key)))

    def _linked(self, decision: Decision) -> Decision:
        """Let the decision read its trials, through an archive of its own that keeps none in memory."""
        decision.read_trials_with(Archive(self.store).trials)
        return decision

    def _read_shard(self, key: str) -> list[Trial]:
        if (data := self.store.get(key)) is None:
            raise StoreError(
                f"The trials in {self.store.locate(key)} have expired or were deleted. Run the gate again."
            )
        return from_parquet(data, Trial, self.store.locate(key))
