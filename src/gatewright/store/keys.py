"""The folders of the work store, and the names that sort by time, by which old objects expire."""

import os
import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from gatewright.store.objects import Store

CANDIDATE_ROWS = "candidates"
DECISIONS = "decisions"
HARVESTED = "harvested"
JUDGE_ANSWERS = "verdicts"
LABELS = "labels"
PENDING_TRIALS = "pending"
PINS = "pins"
QUEUES = "queue"
REPORTS = "reports"
TRIALS = "trials"
WATCH = "watch"

MAX_DAYS = 36_500
"""A longer retention means for ever, and would reach back before the calendar."""
TIME_FORMAT = "%Y%m%d-%H%M%S"
TIME_STAMP = re.compile(r"\d{8}-\d{6}")


def new_id() -> str:
    """Make a unique id that starts with the time, so that ids sort by age."""
    now = datetime.now(UTC)
    return f"{now:{TIME_FORMAT}}-{now.microsecond >> 4:04x}{os.urandom(2).hex()}"


def id_in(key: str) -> str:
    """Return the name that follows a key's folder, such as the decision's id in `trials/ID/sweep-0.parquet`."""
    return key.split("/")[1]


def time_of(key: str) -> datetime | None:
    """Return the time at which a key's id was made, or None if it has no such id."""
    stamp = TIME_STAMP.match(id_in(key))
    return datetime.strptime(stamp[0], TIME_FORMAT).replace(tzinfo=UTC) if stamp else None


def older_than(store: Store, folder: str, days: int) -> list[str]:
    """List a folder's keys whose ids were made more than `days` ago."""
    oldest = f"{datetime.now(UTC) - timedelta(min(days, MAX_DAYS)):{TIME_FORMAT}}"
    return [key for key in store.list(folder) if TIME_STAMP.match(id_in(key)) and id_in(key) < oldest]


def expire(store: Store, folder: str, days: int, keep: Collection[str] = ()) -> None:
    """Delete a folder's objects that are older than `days`, except those whose id is in `keep`."""
    for key in older_than(store, folder, days):
        if id_in(key) not in keep:
            store.delete(key)


def watch_folder(contract_id: str) -> str:
    return f"{WATCH}/{re.sub(r'[^A-Za-z0-9_-]', '_', contract_id)}"


def watch_folders(store: Store) -> list[str]:
    """List the folder of each contract that has been watched."""
    return sorted({f"{WATCH}/{id_in(key)}" for key in store.list(WATCH)})
