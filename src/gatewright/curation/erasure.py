"""Removes one person's or one trace's cases from everything stored. It is the only exception to immutability."""

import re
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from gatewright.datasets import Dataset, Versions, cases_digest
from gatewright.datasets.queue import Entry, Queue
from gatewright.datasets.versions import Forgotten, encode
from gatewright.errors import InputError
from gatewright.project import Project
from gatewright.runs import Trial
from gatewright.runs.result import Result
from gatewright.store import keys
from gatewright.store.parquet import from_parquet, rewrite

GIT_NOTE = "Git history still holds the earlier files. Cleaning it is up to you."


class ForgetResult(Result):
    cases: list[str]
    versions: list[int]
    work_rows: int
    note: str = GIT_NOTE


def forget(
    project: Project,
    name: str,
    reviewer: str,
    *,
    person: str | None,
    trace: str | None,
    case: str | None,
    dry_run: bool,
) -> ForgetResult:
    """`person` is a value such as an e-mail address or a full name. It is looked for as written and as its stand-in."""
    versions = Versions(project.datasets, name)
    versions.load()
    sought = _sought(project, person, trace)
    if not (sought or case):
        raise InputError("Say what to forget: --person, --trace or --case.")
    ids = {case} if case else set()

    def mentions(row: Any) -> bool:
        return sought is not None and sought.search(msgspec.json.encode(row).decode()) is not None

    datasets = [versions.read(number) for number in versions.numbers()]
    ids |= {row.id for dataset in datasets for row in dataset.cases if mentions(row)}
    work, queue = project.work, Queue(project.work, name).folder
    for key in work.list(queue):  # An edit may have removed the mention from a later entry.
        ids |= {entry.case.id for entry in from_parquet(work.get(key) or b"", Entry, key) if mentions(entry)}
    touched = [dataset for dataset in datasets if any(row.id in ids for row in dataset.cases)]

    def without_entry(entry: Entry) -> Entry | None:
        return None if entry.case.id in ids or mentions(entry) else entry

    def without_run(trial: Trial) -> Trial:
        return _blank(trial) if trial.case_id in ids or mentions(trial.run) else trial

    work_rows = sum(
        rewrite(work, folder, Entry, without_entry, dry_run=dry_run) for folder in (queue, keys.CANDIDATE_ROWS)
    )
    work_rows += rewrite(work, keys.TRIALS, Trial, without_run, dry_run=dry_run)
    if not dry_run:
        _clear_caches(project)
        _rewrite_versions(versions, touched, ids, reviewer)
    return ForgetResult(sorted(ids), [dataset.manifest.version or 0 for dataset in touched], work_rows)


def _clear_caches(project: Project) -> None:
    for store, folder in (
        (project.work, keys.PENDING_TRIALS),
        (project.work, keys.JUDGE_ANSWERS),
        (project.local, keys.REPORTS),
    ):
        for key in store.list(folder):
            store.delete(key)


def _sought(project: Project, person: str | None, trace: str | None) -> re.Pattern[str] | None:
    values = [value.strip() for value in (person, trace) if value and value.strip()]
    if person and person.strip():
        key = "phone" if re.fullmatch(r"[\d\s+().-]+", person) else "full_name"
        values.append(project.redactor.redact_by_rule({key: person.strip()})[key])
    pattern = "|".join(r"[\W_]{0,40}".join(map(re.escape, re.findall(r"[^\W_]+", value))) for value in values)
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE) if pattern else None


def _blank(trial: Trial) -> Trial:
    """Its findings stay, so that its decision's report still adds up."""
    return replace(trial, run=None, source=None, evidence=None)


def _rewrite_versions(versions: Versions, datasets: list[Dataset], ids: set[str], reviewer: str) -> None:
    for dataset in datasets:
        cases, old = [case for case in dataset.cases if case.id not in ids], dataset.manifest
        note = Forgotten(datetime.now(UTC), reviewer, len(dataset.cases) - len(cases), old.digest)
        manifest = replace(old, digest=cases_digest(cases), forgotten=[*old.forgotten, note])
        versions.store.replace(versions.key(old.version or 0), encode(Dataset(manifest, cases)))
    versions.write_text()
