"""A curator's work on the queue, short of promotion: in a spreadsheet, or on the review page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gatewright.curation.redaction import redact_entries
from gatewright.datasets import read_cases
from gatewright.datasets.formats.columns import to_cases
from gatewright.datasets.formats.readers import Cells
from gatewright.datasets.formats.writers import cells
from gatewright.datasets.queue import OPEN, Entry, Queue, QueueStatus
from gatewright.errors import InputError
from gatewright.project import Project
from gatewright.runs import Case, case_to_row

VERDICTS: dict[str, QueueStatus] = {
    "": "waiting",
    "accept": "accepted",
    "yes": "accepted",
    "reject": "rejected",
    "no": "rejected",
}
OWN_COLUMNS = ("verdict", "verdict_reason", "revision", "observed_reply")


def sheet_rows(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """The queue for a spreadsheet. The columns that a curator most often fills are there even if empty."""
    return [
        {"verdict": "accept" * (entry.state == "accepted"), "verdict_reason": entry.reason}
        | dict.fromkeys(("id", "query", "intent", "ground_truth", "must_pass", "consequence_class", "expected_actions"))
        | case_to_row(entry.case)
        | {"observed_reply": entry.observed and entry.observed.reply, "revision": entry.revision}
        for entry in entries
    ]


def apply_sheet(project: Project, name: str, path: Path, reviewer: str) -> list[Entry]:
    """Take an edited sheet back, whole or not at all. A row that is gone from it stays in the queue."""
    queue = Queue(project.work, name)
    now = queue.entries()
    edited = [entry for case in read_cases(path) if (entry := _edited(case, now, reviewer, path))]
    return save(project, queue, edited)


def save(project: Project, queue: Queue, edited: Sequence[Entry], restores: int | None = None) -> list[Entry]:
    """Store entries that were changed from the revision they carry. What a person typed is redacted too."""
    before = queue.entries()
    typed = [entry for entry in edited if entry.case != before[entry.case.id].case]
    clean = dict(zip((entry.case.id for entry in typed), redact_entries(project, typed) if typed else (), strict=True))
    final = [clean.get(entry.case.id, entry) for entry in edited]
    for entry, given in zip(final, edited, strict=True):
        entry.case.id, entry.restores = given.case.id, restores

    def unless_stale(now: dict[str, Entry]) -> list[Entry]:
        for entry in final:
            if now[entry.case.id].revision != entry.revision:
                raise InputError(f"Someone has changed `{entry.case.id}` since you opened it. Open it again.")
        return final

    return queue.change(unless_stale)


def _edited(case: Case, now: dict[str, Entry], reviewer: str, path: Path) -> Entry | None:
    verdict, reason, revision, _ = (str(case.extra.pop(column, "")) for column in OWN_COLUMNS)
    if (entry := now.get(case.id)) is None or not revision.isdecimal():
        advice = "Keep the `id` and `revision` columns as they were. New cases come in through `curate`."
        raise InputError(f"`{case.id}` is not in the queue. {advice}", path)
    if (state := VERDICTS.get(verdict.lower().removesuffix("ed"))) is None:
        raise InputError(f"The verdict on `{case.id}` is `{verdict}`. Write accept or reject, or leave it empty.", path)
    # A cell that was not touched keeps its value exactly, though the sheet held it as text.
    original, given = case_to_row(entry.case), case_to_row(case)
    untouched = case_to_row(to_cases(iter([(0, Cells((k, v.strip()) for k, v in cells(original).items()))]), path)[0])
    fields = {name: original[name] if untouched.get(name) == value else value for name, value in given.items()}
    case = to_cases(iter([(0, fields)]), path)[0]
    if entry.case.origin == "synthetic":
        case.origin = "synthetic"
    if case == entry.case and (state == entry.state or (state == "waiting" and entry.state not in OPEN)):
        return None
    return replace(entry, case=case, state=state, reviewer=reviewer, reason=reason or None, revision=int(revision))
