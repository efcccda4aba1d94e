"""Candidate rows are redacted cases from production. They wait in batches until `curate` takes them."""

from collections.abc import Sequence

from gatewright.datasets.queue import Entry
from gatewright.runs import JsonObject
from gatewright.store import Store, keys
from gatewright.store.parquet import from_parquet, to_parquet


def batch_key(batch_id: str) -> str:
    return f"{keys.CANDIDATE_ROWS}/{batch_id}.parquet"


def add_batch(store: Store, key: str, rows: Sequence[Entry], metadata: JsonObject | None = None) -> None:
    store.create(key, to_parquet(rows, Entry, metadata))


def waiting(store: Store) -> dict[str, list[Entry]]:
    """Read the batches that `curate` has not taken yet, by key."""
    stored = set(store.list(keys.CANDIDATE_ROWS))
    untaken = sorted(key for key in stored if key.endswith(".parquet") and f"{key}.taken" not in stored)
    return {key: from_parquet(data, Entry, store.locate(key)) for key in untaken if (data := store.get(key))}


def mark_taken(store: Store, key: str) -> None:
    store.create(f"{key}.taken", b"")
