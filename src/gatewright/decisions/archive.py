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
"""The name of the record in a bundle, which is the folder that `--out` writes."""


def matching_ids(reference: str, ids: Iterable[str]) -> list[str]:
    """Return the ids that a user may mean by a whole id, or by the start or the end of one."""
    return [known for known in ids if known.startswith(reference) or known.endswith(reference)]


def encode_decision(decision: Decision) -> bytes:
    return json_file(decision, indent=1)


class _Format(msgspec.Struct):
    """The one field that a record of any format has."""

    format: int


def decode_decision(data: bytes | str, name: str) -> Decision:
    """Read a stored record. `name` says in error messages where it came from."""
    try:
        version = msgspec.json.decode(data, type=_Format).format
        if version > FORMAT:
            raise StoreError(f"{name} has format {version}, from a later Gatewright. Upgrade to read it.")
        return msgspec.json.decode(data, type=Decision)
    except ValueError as error:
        raise StoreError(f"{name} is not a decision record: {error}.") from None


class Archive:
    """The decisions in one store, and their trials."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._written: dict[str, Sequence[Trial]] = {}
        """The trials of each shard that this archive wrote, so that they need not be read back."""

    def add_shard(self, decision_id: str, name: str, trials: Sequence[Trial]) -> str:
        """Store some of a decision's trials as one file, and return its key."""
        key = f"{keys.TRIALS}/{decision_id}/{name}.parquet"
        self.store.create(key, to_parquet(trials, Trial))
        self._written[key] = trials
        return key

    def trials(self, shards: Iterable[str]) -> list[Trial]:
        """Return the trials of the shards, in order."""
        return [trial for key in shards for trial in self._written.get(key) or self._read_shard(key)]

    def save(self, decision: Decision) -> None:
        self.store.create(f"{keys.DECISIONS}/{decision.id}.json", encode_decision(decision))
        self._linked(decision)

    def ids(self) -> list[str]:
        """List the decisions' ids, oldest first."""
        return [Path(key).stem for key in self.store.list(keys.DECISIONS)]

    def all(self) -> Iterator[Decision]:
        """Read every decision, oldest first."""
        return map(self.read, self.ids())

    def find(self, reference: str | None) -> tuple[Decision, "Archive"]:
        """Return a decision, and the archive that holds its trials.

        The reference is an id, the start or end of one, `latest` (the default), or a folder that `--out` wrote.
        """
        if reference and Path(reference).exists():
            return _open_bundle(Path(reference))
        return self.read(self._full_id(reference or "latest")), self

    def read(self, decision_id: str) -> Decision:
        key = f"{keys.DECISIONS}/{decision_id}.json"
        return self._linked(decode_decision(self.store.get(key) or b"", self.store.locate(key)))

    def _full_id(self, reference: str) -> str:
        ids = self.ids()
        matches = ids[-1:] if reference == "latest" else matching_ids(reference, ids)
        if len(matches) == 1:
            return matches[0]
        problem = "More than one decision matches" if matches else "No decision matches"
        advice = f"The latest are: {', '.join((matches or ids)[-3:])}." if ids else "Run `gatewright gate` first."
        raise InputError(f"{problem} `{reference}`. {advice}")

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


def _open_bundle(path: Path) -> tuple[Decision, Archive]:
    """Open a bundle by its folder, or by the record in it."""
    record = path / BUNDLE_RECORD if path.is_dir() else path
    bundle = Archive(Store(record.absolute().parent))
    return bundle._linked(decode_decision(read_text(record), str(record))), bundle
