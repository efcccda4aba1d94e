"""Removes one person's or one trace's cases from everything stored. It is the only exception to immutability."""

import os
import re
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from gatewright.datasets import Dataset, Versions, cases_digest
from gatewright.datasets.queue import Entry, Queue
from gatewright.datasets.versions import Forgotten, as_parquet
from gatewright.errors import InputError, quoted
from gatewright.project import KEY_FILE, KEY_VARIABLE, Project
from gatewright.runs import Call, Case, Fixture, Message, Run, Trial
from gatewright.runs.result import Result
from gatewright.store import Store, keys
from gatewright.store.parquet import from_parquet, rewrite

GIT_NOTE = "Git history still holds the earlier files. Cleaning it is up to you."
# Rows are searched as JSON, in which a line break or a tab is a backslash and a letter.
WORD_START = r"(?:(?<![^\W_])|(?<=\\[nrt]))"
SEPARATORS = r"(?:[\W_]|(?<=\\)[nrt]){0,40}"
OWN_FIELDS = {name for kind in (Entry, Case, Fixture, Run, Message, Call) for name in kind.__struct_fields__}
OWN_KEY = re.compile(rf'"(?:{"|".join(sorted(OWN_FIELDS))})":')
"""A key that is Gatewright's own. It mentions nobody, though a person may be called Case or Pass."""


class ForgetResult(Result):
    """The cases, versions and rows that `forget` removed or changed, or that a dry run would."""

    cases: list[str]
    versions: list[int]
    work_rows: int
    """The number of queue entries, candidate rows and trials."""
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
    """Remove the case with the id `case`, and all that mentions `person` or `trace`. A dry run only counts.

    `person` is a value such as an e-mail address or a full name. It is looked for as written and as its stand-in.
    """
    versions = Versions(project.datasets, name)
    versions.load()  # This refuses an unknown dataset, and one whose text has an edit that would be overwritten.
    pattern = _search_pattern(project, person, trace)
    if not (pattern or case):
        raise InputError("Say what to forget: --person, --trace or --case.")
    datasets = [versions.read(number) for number in versions.numbers()]
    queue = Queue(project.work, name)
    ids = _ids_that_mention(pattern, datasets, queue)
    if case:
        ids.add(case)
    affected = [dataset for dataset in datasets if any(stored.id in ids for stored in dataset.cases)]
    work_rows = _rewrite_work_store(project.work, queue.folder, ids, pattern, dry_run=dry_run)
    if not dry_run:
        _clear_caches(project)
        _rewrite_versions(versions, affected, ids, reviewer)
    numbers = [dataset.manifest.version or 0 for dataset in affected]
    return ForgetResult(cases=sorted(ids), versions=numbers, work_rows=work_rows)


def _search_pattern(project: Project, person: str | None, trace: str | None) -> re.Pattern[str] | None:
    """Make the pattern that finds the person or the trace, or return None if neither is given."""
    person, trace = (person or "").strip(), (trace or "").strip()
    values = [value for value in (person, trace) if value]
    if not values:
        return None
    if person and _has_redaction_key(project):
        field = "phone" if re.fullmatch(r"[\d\s+().-]+", person) else "full_name"
        values.append(project.redactor.redact_by_rule({field: person})[field])
    alternatives = "|".join(map(_with_any_separators, values))
    return re.compile(rf"{WORD_START}(?:{alternatives})(?![^\W_])", re.IGNORECASE)


def _has_redaction_key(project: Project) -> bool:
    """Say whether there is a key already. The redactor would store a new one, whose stand-ins no case holds."""
    return bool(os.environ.get(KEY_VARIABLE, "").strip()) or project.work.get(KEY_FILE) is not None


def _with_any_separators(value: str) -> str:
    """Make a pattern for a value's words and numbers in their order, whatever punctuation stands between them."""
    words = re.findall(r"[^\W_]+", value)
    if not words:
        raise InputError(f"{quoted(value)} has no letter or digit, and would match every case. Give the whole value.")
    return SEPARATORS.join(map(re.escape, words))


def _mentions(row: Case | Entry | Run | None, pattern: re.Pattern[str] | None) -> bool:
    return pattern is not None and pattern.search(OWN_KEY.sub("", msgspec.json.encode(row).decode())) is not None


def _ids_that_mention(pattern: re.Pattern[str] | None, datasets: list[Dataset], queue: Queue) -> set[str]:
    """Search every version, and every change of the queue: an edit may have removed a mention from a later one."""
    ids = {case.id for dataset in datasets for case in dataset.cases if _mentions(case, pattern)}
    for key in queue.store.list(queue.folder):
        entries = from_parquet(queue.store.get(key) or b"", Entry, key)
        ids.update(entry.case.id for entry in entries if _mentions(entry, pattern))
    return ids


def _rewrite_work_store(
    work: Store, queue_folder: str, ids: set[str], pattern: re.Pattern[str] | None, *, dry_run: bool
) -> int:
    """Remove the matching queue entries and candidate rows, blank the matching trials, and count them all."""

    def without_entry(entry: Entry) -> Entry | None:
        return None if entry.case.id in ids or _mentions(entry, pattern) else entry

    def without_run(trial: Trial) -> Trial:
        return _blank(trial) if trial.case_id in ids or _mentions(trial.run, pattern) else trial

    return (
        rewrite(work, queue_folder, Entry, without_entry, dry_run=dry_run)
        + rewrite(work, keys.CANDIDATE_ROWS, Entry, without_entry, dry_run=dry_run)
        + rewrite(work, keys.TRIALS, Trial, without_run, dry_run=dry_run)
    )


def _blank(trial: Trial) -> Trial:
    """Remove a trial's run and evidence. Its findings stay, so that its decision's report still adds up."""
    return replace(trial, run=None, source=None, evidence=None)


def _clear_caches(project: Project) -> None:
    """Delete all that may quote a case and can be made again."""
    for store, folder in (
        (project.work, keys.PENDING_TRIALS),
        (project.work, keys.JUDGE_ANSWERS),
        (project.local, keys.REPORTS),
    ):
        for key in store.list(folder):
            store.delete(key)


def _rewrite_versions(versions: Versions, datasets: list[Dataset], ids: set[str], reviewer: str) -> None:
    """Store each version again without the cases, and with a note of who removed how many."""
    for dataset in datasets:
        old = dataset.manifest
        cases = [case for case in dataset.cases if case.id not in ids]
        removed = len(dataset.cases) - len(cases)
        note = Forgotten(time=datetime.now(UTC), reviewer=reviewer, removed=removed, digest_before=old.digest)
        manifest = replace(old, digest=cases_digest(cases), forgotten=[*old.forgotten, note])
        versions.store.replace(versions.key(old.version or 0), as_parquet(Dataset(manifest, cases)))
    versions.write_text()
