"""Puts new cases on a dataset's review queue, each only once."""

from collections.abc import Sequence

from msgspec.structs import replace

from gatewright.curation.results import CurateResult, Duplicate, Whereabouts
from gatewright.datasets import Versions, candidate_rows, read_cases
from gatewright.datasets.duplicates import originals
from gatewright.datasets.queue import Entry, Queue
from gatewright.errors import InputError, quoted
from gatewright.project import Project
from gatewright.runs import Case, digest, input_id
from gatewright.store import keys

WHEREABOUTS: dict[str, Whereabouts] = {"rejected": "rejected", "promoted": "dataset"}
KnownCase = tuple[Case, Whereabouts]


def read_entries(project: Project, files: Sequence[str]) -> list[Entry]:
    cases = [case for file in files for case in read_cases(project.find(file))]
    return [Entry(case=replace(case, origin=case.origin or "expert", dataset_version=None)) for case in cases]


def enqueue(project: Project, name: str, entries: Sequence[Entry]) -> CurateResult:
    """Queue the entries and the waiting candidate rows, except those that repeat a case that is known already."""
    dataset = Versions(project.datasets, name).current()
    keys.expire(project.work, keys.CANDIDATE_ROWS, project.settings.retention_days)
    batches = candidate_rows.waiting(project.work)
    incoming = [*entries, *(entry for batch in batches.values() for entry in batch)]
    queue = Queue(project.work, name)
    duplicates: list[Duplicate] = []

    def new_entries(current: dict[str, Entry]) -> list[Entry]:
        nonlocal duplicates
        known: list[KnownCase] = [(case, "dataset") for case in (dataset.cases if dataset else ())]
        known += [(entry.case, WHEREABOUTS.get(current[entry.case.id].state, "queue")) for entry in queue.log]
        new, duplicates = _split_off_duplicates(incoming, known)
        return _with_distinct_ids(new, {case.id for case, _ in known})

    queued = queue.change(new_entries)
    for key in batches:
        candidate_rows.mark_taken(project.work, key)
    queue.entries()  # Reading the change back makes it the queue's location.
    return CurateResult(len(queued), len(duplicates), queue.location(), duplicates)


def _split_off_duplicates(incoming: list[Entry], known: list[KnownCase]) -> tuple[list[Entry], list[Duplicate]]:
    everything: list[KnownCase] = [*known, *((entry.case, "input") for entry in incoming)]
    repeated = originals([case for case, _ in everything])[len(known) :]
    new, duplicates = [], []
    for entry, index in zip(incoming, repeated, strict=True):
        if index is None:
            new.append(entry)
        else:
            original, where = everything[index]
            duplicates.append(Duplicate(entry.case.id, original.id, where))
    return new, duplicates


def _with_distinct_ids(entries: list[Entry], known_ids: set[str]) -> list[Entry]:
    """Give a new id to a case that has the same input as another, but expects something else."""
    by_id: dict[str, Entry] = {}
    for entry in entries:
        case = entry.case
        if (case.id in known_ids or case.id in by_id) and case.id == input_id(case):
            entry = replace(entry, case=replace(case, id=digest(case)[:16]))
        elif case.id in by_id:
            raise InputError(f"Two different cases have the id {quoted(case.id)}. Give each an `id` of its own.")
        by_id[entry.case.id] = entry
    return list(by_id.values())
