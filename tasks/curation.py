"""The steps of curate: gather cases, redact them, and queue those that are new."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gatewright.datasets import Versions, candidate_rows, read_cases
from gatewright.datasets.duplicates import originals
from gatewright.datasets.queue import Entry, Queue
from gatewright.errors import InputError
from gatewright.orchestration import task
from gatewright.project import Project
from gatewright.runs import Case, case_from_row, case_to_row, digest, input_id
from gatewright.runs.result import Result

UNREDACTED = (
    "contract_id",
    "clause",
    "consequence_class",
    "release_treatment",
    "source_decision_id",
    "source_trace_id",
)


class Duplicate(Struct):
    id: str
    of: str
    where: str
    """dataset, queue, rejected or input."""


class CurateResult(Result):
    queued: int
    duplicates: int
    path: str
    dropped: list[Duplicate]


@task
def import_files(project: Project, files: Sequence[str]) -> list[Entry]:
    cases = [case for file in files for case in read_cases(project.find(file))]
    return [Entry(case=replace(case, origin=case.origin or "expert", dataset_version=None)) for case in cases]


@task
def redact(project: Project, entries: Sequence[Entry]) -> list[Entry]:
    """A case and what was observed of it are one document. An id that came from the content is derived again."""
    rows = [case_to_row(entry.case) for entry in entries]
    kept = [{name: row.pop(name) for name in UNREDACTED if name in row} for row in rows]
    for row, entry in zip(rows, entries, strict=True):
        if entry.case.id == input_id(entry.case):
            del row["id"]
    documents: list[Any] = [{"case": row, "observed": entry.observed} for row, entry in zip(rows, entries, strict=True)]
    return [
        replace(entry, case=case_from_row(clean["case"] | rest), observed=clean["observed"])
        for entry, clean, rest in zip(entries, project.redactor.redact_all(documents), kept, strict=True)
    ]


@task
def enqueue(project: Project, name: str, entries: Sequence[Entry]) -> CurateResult:
    """Queues the waiting candidate rows and the entries, but for those that repeat a case that is known already."""
    dataset = Versions(project.datasets, name).current()
    candidate_rows.expire(project.work, project.settings.retention_days)
    batches = candidate_rows.waiting(project.work)
    incoming = [*entries, *(entry for batch in batches.values() for entry in batch)]
    queue, dropped = Queue(project.work, name), list[Duplicate]()

    def new(now: dict[str, Entry]) -> list[Entry]:
        places = {"rejected": "rejected", "promoted": "dataset"}
        known = [(case, "dataset") for case in (dataset.cases if dataset else ())]
        known += [(entry.case, places.get(now[entry.case.id].state, "queue")) for entry in queue.log]
        return _new(incoming, known, dropped)

    queued = queue.change(new)
    for key in batches:
        candidate_rows.mark_taken(project.work, key)
    queue.entries()
    return CurateResult(len(queued), len(dropped), queue.location(), dropped)


def _new(incoming: list[Entry], known: list[tuple[Case, str]], dropped: list[Duplicate]) -> list[Entry]:
    dropped.clear()
    everything = [*known, *((entry.case, "input") for entry in incoming)]
    used, given = {case.id for case, _ in known}, set()
    kept = []
    for entry, first in zip(incoming, originals([case for case, _ in everything])[len(known) :], strict=True):
        case = entry.case
        if first is not None:
            dropped.append(Duplicate(case.id, everything[first][0].id, everything[first][1]))
            continue
        if (case.id in used or case.id in given) and case.id == input_id(
            case
        ):  # The same input, expecting another thing.
            entry = replace(entry, case=replace(case, id=digest(case)[:16]))
        elif case.id in given:
            raise InputError(f"Two different cases have the id `{case.id}`. Give each an `id` of its own.")
        given.add(entry.case.id)
        kept.append(entry)
    return kept
