"""Stores the edits and verdicts that a curator makes on queued cases, in a spreadsheet or on the review page."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gatewright.curation.redaction import redact_entries
from gatewright.datasets import read_cases
from gatewright.datasets.formats.columns import to_case
from gatewright.datasets.formats.readers import Cells
from gatewright.datasets.formats.writers import to_cells
from gatewright.datasets.queue import OPEN, Entry, Queue, QueueStatus
from gatewright.errors import InputError, quoted
from gatewright.project import Project
from gatewright.runs import Case, JsonObject, case_to_row

VERDICTS: dict[str, QueueStatus] = {
    "": "waiting",
    "accept": "accepted",
    "yes": "accepted",
    "reject": "rejected",
    "no": "rejected",
}
SHEET_COLUMNS = ("verdict", "verdict_reason", "revision", "observed_reply")
"""The columns that a sheet has beside those of the case."""
USUAL_FIELDS = ("id", "query", "intent", "ground_truth", "must_pass", "consequence_class", "expected_actions")
"""The fields that a curator most often fills. A sheet has their columns even if they are empty."""


def sheet_rows(entries: Sequence[Entry]) -> list[JsonObject]:
    """Lay out queued cases as the rows of a spreadsheet."""
    return [
        {
            "verdict": "accept" if entry.state == "accepted" else "",
            "verdict_reason": entry.reason,
            **dict.fromkeys(USUAL_FIELDS),
            **case_to_row(entry.case),
            "observed_reply": entry.observed.reply if entry.observed else None,
            "revision": entry.revision,
        }
        for entry in entries
    ]


def apply_sheet(project: Project, name: str, path: Path, reviewer: str) -> list[Entry]:
    """Take an edited sheet back, whole or not at all. A row that is gone from it stays in the queue."""
    queue = Queue(project.work, name)
    current = queue.entries()
    entries = [_edited_entry(row, current, reviewer, path) for row in read_cases(path)]
    return save(project, queue, [entry for entry in entries if entry])


def save(project: Project, queue: Queue, edited: Sequence[Entry], restores: int | None = None) -> list[Entry]:
    """Store entries that were changed from the revision they carry. What a person typed is redacted too."""
    before = queue.entries()
    typed = [entry for entry in edited if entry.case != before[entry.case.id].case]
    redacted = redact_entries(project, typed) if typed else []
    redacted_by_id = {given.case.id: entry for given, entry in zip(typed, redacted, strict=True)}
    entries = [redacted_by_id.get(entry.case.id, entry) for entry in edited]
    for entry, given in zip(entries, edited, strict=True):
        entry.case.id = given.case.id  # Redaction may have changed it.
        entry.restores = restores

    def unless_stale(current: dict[str, Entry]) -> list[Entry]:
        for entry in entries:
            if current[entry.case.id].revision != entry.revision:
                raise InputError(f"Someone has changed {quoted(entry.case.id)} since you opened it. Open it again.")
        return entries

    return queue.change(unless_stale)


def _edited_entry(row: Case, current: dict[str, Entry], reviewer: str, path: Path) -> Entry | None:
    """Return the entry that a sheet's row asks for, or None if the row changes nothing."""
    verdict, reason, revision, _ = (str(row.extra.pop(column, "")) for column in SHEET_COLUMNS)
    entry = current.get(row.id)
    if entry is None or not revision.isdecimal():
        advice = "Keep the `id` and `revision` columns as they were. New cases come in through `curate`."
        raise InputError(f"{quoted(row.id)} is not in the queue. {advice}", path)
    state = VERDICTS.get(verdict.lower().removesuffix("ed"))
    if state is None:
        advice = "Write accept or reject, or leave it empty."
        raise InputError(f"The verdict on {quoted(row.id)} is {quoted(verdict)}. {advice}", path)
    case = _apply_row(entry.case, row, path)
    keeps_state = state == entry.state or (state == "waiting" and entry.state not in OPEN)
    if case == entry.case and keeps_state:
        return None
    return replace(entry, case=case, state=state, reviewer=reviewer, reason=reason or None, revision=int(revision))


def _apply_row(queued: Case, row: Case, path: Path) -> Case:
    """Return a case with a row's edits. An untouched cell keeps its value exactly, though the sheet held it as text."""
    original = case_to_row(queued)
    exported = Cells((name, text.strip()) for name, text in to_cells(original).items())
    if_untouched = case_to_row(to_case(exported, path))
    fields = {
        name: original[name] if if_untouched.get(name) == value else value for name, value in case_to_row(row).items()
    }
    case = to_case(fields, path)
    if queued.origin == "synthetic":  # An edit cannot pass a generated case off as an expert's.
        case.origin = "synthetic"
    return case
