"""Candidate rows: redacted cases from production, in batches, until `curate` takes them."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from gatewright.datasets.queue import Entry
from gatewright.store import Store
from gatewright.store.parquet import from_parquet, to_parquet

FOLDER = "candidates"


def new_batch() -> str:
    return f"{FOLDER}/{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(4).hex()}.parquet"


def add_batch(store: Store, key: str, rows: Sequence[Entry], metadata: Mapping[str, Any] | None = None) -> None:
    store.create(key, to_parquet(rows, Entry, metadata))


def waiting(store: Store) -> dict[str, list[Entry]]:
    keys = set(store.list(FOLDER))
    untaken = sorted(key for key in keys if key.endswith(".parquet") and f"{key}.taken" not in keys)
    return {key: from_parquet(data, Entry, store.locate(key)) for key in untaken if (data := store.get(key))}


def mark_taken(store: Store, key: str) -> None:
    store.create(f"{key}.taken", b"")


def expire(store: Store, days: int, folder: str = FOLDER) -> None:
    oldest = f"{folder}/{datetime.now(UTC) - timedelta(days):%Y%m%d-%H%M%S}"
    for key in store.list(folder):
        if key < oldest:
            store.delete(key)
