"""Redacts the cases that enter the queue or a dataset."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from gatewright.datasets.queue import Entry
from gatewright.project import Project
from gatewright.runs import Case, JsonObject, case_from_row, case_to_row, input_id
from gatewright.runs.replay import Observed

UNREDACTED = (
    "contract_id",
    "clause",
    "consequence_class",
    "release_treatment",
    "source_decision_id",
    "source_trace_id",
)
"""The fields of a case that refer to Gatewright's own records, and would no longer do so if they were changed."""


def redact_entries(project: Project, entries: Sequence[Entry]) -> list[Entry]:
    """Redact each case as one document with what was observed of it, so that both get the same stand-ins."""
    rows = [case_to_row(entry.case) for entry in entries]
    references = [{name: row.pop(name) for name in UNREDACTED if name in row} for row in rows]
    documents = [_document(entry, row) for entry, row in zip(entries, rows, strict=True)]
    return [
        replace(
            entry,
            case=case_from_row(clean["case"] | kept),
            observed=msgspec.convert(clean["observed"], Observed | None),
        )
        for entry, clean, kept in zip(entries, project.redactor.redact_all(documents), references, strict=True)
    ]


def redact_case(project: Project, case: Case) -> Case:
    return redact_entries(project, [Entry(case=case)])[0].case


def _document(entry: Entry, row: JsonObject) -> JsonObject:
    if entry.case.id == input_id(entry.case):
        del row["id"]  # It came from the text, so it is derived again from the redacted text.
    return {"case": row, "observed": msgspec.to_builtins(entry.observed)}
