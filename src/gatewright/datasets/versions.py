"""A dataset's immutable versions, and `cases.jsonl`, the latest as text.

A version is one Parquet file that is created only if absent, so of two curators one wins and the other builds on
that. The text follows. A marker stands while it may lag, so that a lag is never confused with an edit.
"""

import os
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatewright.datasets.formats.columns import distinct, to_cases
from gatewright.datasets.formats.readers import json_rows
from gatewright.errors import InputError, StoreError, suggest
from gatewright.runs import Case, case_to_row, digest
from gatewright.store import Store
from gatewright.store.parquet import from_parquet, read_metadata, to_parquet

if TYPE_CHECKING:
    import pandas as pd

NAME = re.compile(r"\w[\w.-]{0,99}")
CONFLICT_MARKS = re.compile(rb"^(?:<{7}|={7}|>{7}).*$|^\|{7}(?s:.*?)^={7}", re.MULTILINE)
"""The lines that git adds around a merge conflict, and the common ancestor's part of it."""


class Forgotten(Struct):
    """The note that cases were removed from a version after it was made."""

    time: datetime
    reviewer: str
    removed: int
    digest_before: str


class Manifest(Struct, kw_only=True):
    """The facts about a version, which are stored in its file's footer."""

    name: str
    version: int | None = None
    """The version's number, or None for cases that were read straight from a file."""
    digest: str
    parent: str | None = None
    """The digest of the version that this one was made from."""
    owner: str | None = None
    reviewer: str | None = None
    note: str | None = None
    created: datetime | None = None
    sealed: bool = False
    """The version was made from an edited `cases.jsonl`."""
    forgotten: list[Forgotten] = []

    @property
    def digests(self) -> list[str]:
        """The version's digest, and those that it had before cases were forgotten."""
        return [self.digest, *(note.digest_before for note in self.forgotten)]


class Dataset(Struct):
    """One version of a dataset, or the cases of a plain file."""

    manifest: Manifest
    cases: list[Case]

    def to_pandas(self) -> "pd.DataFrame":
        """Return one row for each case, with a column for every field and for each extra column that a case has."""
        import pandas as pd

        unset = {name: getattr(Case(), name) for name in Case.__struct_fields__ if name != "extra"}
        rows = [unset | case_to_row(case) for case in self.cases]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(unset))


def cases_digest(cases: Sequence[Case]) -> str:
    """Hash the cases, whatever their order."""
    return digest(sorted(cases, key=lambda case: case.id))


def as_jsonl(cases: Sequence[Case]) -> bytes:
    return msgspec.json.Encoder().encode_lines(map(case_to_row, cases))


def as_parquet(dataset: Dataset) -> bytes:
    return to_parquet(dataset.cases, Case, msgspec.to_builtins(dataset.manifest))


def checked_name(name: str) -> str:
    """Return a dataset's name, and refuse one that is not safe as the name of a folder."""
    if not NAME.fullmatch(name):
        raise InputError(f"`{name}` cannot name a dataset. Use letters, digits, `_`, `-` and `.`.")
    return name


class Versions:
    """The stored versions of one dataset."""

    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = checked_name(name)
        self.text_key = f"{name}/cases.jsonl"

    def key(self, number: int) -> str:
        return f"{self.name}/v{number:04}.parquet"

    def numbers(self) -> list[int]:
        matches = (re.fullmatch(r"[^/]+/v(\d+)\.parquet", key) for key in self.store.list(self.name))
        return sorted(int(match[1]) for match in matches if match)

    def read(self, number: int) -> Dataset:
        """Read a version, and check it against its digest."""
        location = self.store.locate(self.key(number))
        if (data := self.store.get(self.key(number))) is None:
            known = ", ".join(map(str, self.numbers())) or "none"
            raise InputError(f"The dataset `{self.name}` has no version {number}. It has: {known}.")
        dataset = Dataset(msgspec.convert(read_metadata(data, location), Manifest), from_parquet(data, Case, location))
        if dataset.manifest.version != number or dataset.manifest.digest != cases_digest(dataset.cases):
            raise StoreError(f"{location} is not the version that was stored there. Restore it from git or a backup.")
        return dataset

    def latest(self) -> Dataset | None:
        numbers = self.numbers()
        return self.read(numbers[-1]) if numbers else None

    def current(self) -> Dataset | None:
        """Return the latest version. Raise an error if the text has an edit that no version holds."""
        was_publishing = bool(self._markers())
        latest = self.latest()
        text = self.store.get(self.text_key)
        if text is None or (latest and text == as_jsonl(latest.cases)):
            return latest
        text_digest = cases_digest(self.cases_in(text, is_stored=True))
        if latest and text_digest == latest.manifest.digest and not CONFLICT_MARKS.search(text):
            return latest
        may_lag = was_publishing or self._markers()
        if may_lag and any(self.read(number).manifest.digest == text_digest for number in self.numbers()):
            return self.latest()
        number_read = latest.manifest.version if latest else None
        if max(self.numbers(), default=None) != number_read:  # Another version was made meanwhile.
            return self.current()
        advice = f"Run `gatewright dataset seal {self.name} --reviewer NAME` to make it the next version."
        raise InputError(f"It has an edit that no version holds. {advice}", self.store.locate(self.text_key))

    def load(self, number: int | None = None) -> Dataset:
        """Return the version of that number, or else the current one. Raise an error if there is no such dataset."""
        dataset = self.current() if number is None else self.read(number)
        if dataset is None:
            names = {key.partition("/")[0] for key in self.store.list() if key.endswith(".parquet")}
            raise InputError(f"There is no dataset or file `{self.name}`. {suggest(self.name, names)}")
        return dataset

    def cases_in(self, text: bytes, *, is_stored: bool = False) -> list[Case]:
        """Read the cases in the text of `cases.jsonl`. Both sides of a merge conflict are kept."""
        path = Path(self.store.locate(self.text_key))
        return distinct(to_cases(json_rows(CONFLICT_MARKS.sub(b"", text), path), path, is_stored=is_stored), path)

    def publish(
        self, change: Callable[[list[Case]], list[Case]], reviewer: str, note: str | None, *, sealing: bool = False
    ) -> Dataset:
        """Make the next version from the latest one's cases. If `change` changes nothing, none is made."""
        while True:
            parent = self.latest() if sealing else self.current()
            number = (parent.manifest.version or 0) + 1 if parent else 1
            cases = _changed_cases(parent.cases if parent else [], change, number)
            manifest = Manifest(
                name=self.name,
                version=number,
                digest=cases_digest(cases),
                parent=parent.manifest.digest if parent else None,
                owner=parent.manifest.owner if parent else reviewer,
                reviewer=reviewer,
                note=note,
                created=datetime.now(UTC),
                sealed=sealing,
            )
            if parent and manifest.digest == manifest.parent and not (sealing and self._is_branched(number - 1)):
                self.write_text()
                return parent
            dataset = Dataset(manifest, cases)
            if self._create(dataset, number):
                return dataset

    def write_text(self) -> None:
        """Bring the text up to the latest version, even if another is made meanwhile."""
        written: list[int] = []
        while (numbers := self.numbers()) != written:
            self.store.replace(self.text_key, as_jsonl(self.read(numbers[-1]).cases))
            written = numbers

    def _create(self, dataset: Dataset, number: int) -> bool:
        """Store a version and its text unless another curator took the number first, and say whether it was stored."""
        marker = f"{self.name}/.publishing/{datetime.now(UTC):%Y%m%d%H%M}-{os.urandom(6).hex()}"
        self.store.create(marker, b"")
        if not self.store.create(self.key(number), as_parquet(dataset)):
            self.store.delete(marker)
            return False
        self.write_text()
        for other in self._markers():
            was_abandoned = _minute_of(other) < _minute_of(marker) - 1  # Its curator was interrupted.
            if other == marker or was_abandoned:
                self.store.delete(other)
        return True

    def _is_branched(self, number: int) -> bool:
        """Say whether any version from the last seal up to `number` has another parent than the one now before it."""
        manifest = self.read(number).manifest
        if manifest.sealed or number - 1 not in self.numbers():
            return False
        return manifest.parent not in self.read(number - 1).manifest.digests or self._is_branched(number - 1)

    def _markers(self) -> list[str]:
        """List the markers of versions that are being published, whose text may not have been written yet."""
        return self.store.list(f"{self.name}/.publishing")


def _changed_cases(cases: list[Case], change: Callable[[list[Case]], list[Case]], number: int) -> list[Case]:
    """Apply a change. Each case keeps the version in which it first appeared, and a new one gets `number`."""
    first_version = {case.id: case.dataset_version for case in cases}
    return [replace(case, dataset_version=first_version.get(case.id, number)) for case in change(cases)]


def _minute_of(marker: str) -> int:
    """Return the time in a marker's name, as the number YYYYMMDDHHMM."""
    return int(marker.rpartition("/")[2].partition("-")[0])
