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


class Forgotten(Struct):
    """The note that cases were removed from a version after it was made."""

    time: datetime
    reviewer: str
    removed: int
    digest_before: str


class Manifest(Struct, kw_only=True):
    name: str
    version: int | None = None
    """None for cases that were read straight from a file."""
    digest: str
    parent: str | None = None
    owner: str | None = None
    reviewer: str | None = None
    note: str | None = None
    created: datetime | None = None
    sealed: bool = False
    """It was made from the edited text."""
    forgotten: list[Forgotten] = []

    @property
    def digests(self) -> list[str]:
        """Its own, and those that it had before cases were forgotten."""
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
    return digest(sorted(cases, key=lambda case: case.id))


def as_jsonl(cases: Sequence[Case]) -> bytes:
    return msgspec.json.Encoder().encode_lines(map(case_to_row, cases))


def checked_name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise InputError(f"`{name}` cannot name a dataset. Use letters, digits, `_`, `-` and `.`.")
    return name


class Versions:
    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, checked_name(name)
        self.text_key = f"{name}/cases.jsonl"

    def key(self, number: int) -> str:
        return f"{self.name}/v{number:04}.parquet"

    def numbers(self) -> list[int]:
        found = (re.fullmatch(r"[^/]+/v(\d+)\.parquet", key) for key in self.store.list(self.name))
        return sorted(int(match[1]) for match in found if match)

    def read(self, number: int) -> Dataset:
        """A version, checked against its digest."""
        place = self.store.locate(self.key(number))
        if (data := self.store.get(self.key(number))) is None:
            known = ", ".join(map(str, self.numbers())) or "none"
            raise InputError(f"The dataset `{self.name}` has no version {number}. It has: {known}.")
        dataset = Dataset(msgspec.convert(read_metadata(data, place), Manifest), from_parquet(data, Case, place))
        if dataset.manifest.version != number or dataset.manifest.digest != cases_digest(dataset.cases):
            raise StoreError(f"{place} is not the version that was stored there. Restore it from git or a backup.")
        return dataset

    def latest(self) -> Dataset | None:
        numbers = self.numbers()
        return self.read(numbers[-1]) if numbers else None

    def current(self) -> Dataset | None:
        """The latest version, unless the text has an edit that it lacks."""
        lagging = self._markers()
        latest = self.latest()
        text = self.store.get(self.text_key)
        if text is None or (latest and text == as_jsonl(latest.cases)):
            return latest
        written = cases_digest(self.edited(text, is_stored=True))
        if latest and written == latest.manifest.digest and not CONFLICT_MARKS.search(text):
            return latest
        if (lagging or self._markers()) and any(self.read(n).manifest.digest == written for n in self.numbers()):
            return self.latest()
        if self.numbers()[-1:] != ([latest.manifest.version] if latest else []):  # One was made meanwhile.
            return self.current()
        advice = f"Run `gatewright dataset seal {self.name} --reviewer NAME` to make it the next version."
        raise InputError(f"It has an edit that no version holds. {advice}", self.store.locate(self.text_key))

    def load(self, number: int | None = None) -> Dataset:
        dataset = self.current() if number is None else self.read(number)
        if dataset is None:
            names = {key.partition("/")[0] for key in self.store.list() if key.endswith(".parquet")}
            raise InputError(f"There is no dataset or file `{self.name}`. {suggest(self.name, names)}")
        return dataset

    def edited(self, text: bytes, *, is_stored: bool = False) -> list[Case]:
        """The cases in the text. Of a merge conflict, both sides are kept."""
        path = Path(self.store.locate(self.text_key))
        return distinct(to_cases(json_rows(CONFLICT_MARKS.sub(b"", text), path), path, is_stored=is_stored), path)

    def publish(
        self, change: Callable[[list[Case]], list[Case]], reviewer: str, note: str | None, *, sealing: bool = False
    ) -> Dataset:
        """Make the next version from the latest one's cases. If `change` changes nothing, none is made."""
        while True:
            parent = self.latest() if sealing else self.current()
            before = parent.cases if parent else []
            number = (parent.manifest.version or 0) + 1 if parent else 1
            known = {case.id: case.dataset_version for case in before}
            cases = [
                msgspec.structs.replace(case, dataset_version=known.get(case.id, number)) for case in change(before)
            ]
            manifest = Manifest(
                name=self.name, version=number, digest=cases_digest(cases), reviewer=reviewer, note=note
            )
            manifest.created, manifest.sealed = datetime.now(UTC), sealing
            manifest.parent = parent.manifest.digest if parent else None
            manifest.owner = parent.manifest.owner if parent else reviewer
            if parent and manifest.digest == manifest.parent and not (sealing and self._is_branched(number - 1)):
                self.write_text()
                return parent
            if self._create(Dataset(manifest, cases), number):
                return Dataset(manifest, cases)

    def write_text(self) -> None:
        """Bring the text up to the latest version, even if another is made meanwhile."""
        written: list[int] = []
        while (numbers := self.numbers()) != written:
            self.store.replace(self.text_key, as_jsonl(self.read(numbers[-1]).cases))
            written = numbers

    def _create(self, dataset: Dataset, number: int) -> bool:
        marker = f"{self.name}/.publishing/{datetime.now(UTC):%Y%m%d%H%M}-{os.urandom(6).hex()}"
        self.store.create(marker, b"")
        created = self.store.create(self.key(number), encode(dataset))
        if created:
            self.write_text()
        for other in self._markers() if created else [marker]:
            # One of an earlier minute was left by a curator who was interrupted.
            if other == marker or int(other[-25:-13]) < int(marker[-25:-13]) - 1:
                self.store.delete(other)
        return created

    def _is_branched(self, latest: int) -> bool:
        """Whether, since the last seal, a version was made from another than the one that now stands before it."""
        later = self.read(latest).manifest
        if later.sealed or latest - 1 not in self.numbers():
            return False
        return later.parent not in self.read(latest - 1).manifest.digests or self._is_branched(latest - 1)

    def _markers(self) -> list[str]:
        return self.store.list(f"{self.name}/.publishing")


def encode(dataset: Dataset) -> bytes:
    return to_parquet(dataset.cases, Case, msgspec.to_builtins(dataset.manifest))
