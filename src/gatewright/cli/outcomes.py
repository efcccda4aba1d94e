from collections.abc import Iterator
from typing import NamedTuple

import click
import msgspec
from msgspec.structs import asdict

from gatewright.cli.common import exit_with, json_option, project_option, show
from gatewright.datasets.formats.readers import json_lines
from gatewright.decisions.archive import Archive
from gatewright.decisions.labels import FindingKey, Label, latest_labels
from gatewright.errors import InputError
from gatewright.outcomes.records import check_foreign
from gatewright.project import Project
from gatewright.runs import JsonObject
from gatewright.runs.outcome import OutcomeFindings
from gatewright.store.text import read_text


class CheckedRecord(NamedTuple):
    """An outcome record, with what its check showed."""

    fields: JsonObject
    """What `--json` prints beside the findings: the `case_id` and, if a decision left the record, all the rest."""
    findings: OutcomeFindings


@click.command()
@click.argument("file", required=False)
@click.option("--decision", metavar="ID", help="Show the records that a decision left, with any rulings.")
@project_option
@json_option
def outcomes(file: str | None, decision: str | None, project_folder: str, as_json: bool) -> None:
    """Check the outcome records in a JSONL FILE. Exits 1 if one fails, is unknown or has incomplete evidence."""
    project = Project(project_folder)
    records = list(_records_in_file(project, file) if file else _records_of_decision(project, decision))
    if not records:
        raise InputError("There are no outcome records here, so nothing was checked.", file)
    for record in records:
        show(record.fields | asdict(record.findings), as_json, _record_line(record))
    exit_with(0 if all(record.findings.status == "pass" for record in records) else 1)


def _record_line(record: CheckedRecord) -> str:
    findings = ", ".join(f"{name} {str(value).lower()}" for name, value in asdict(record.findings).items())
    line = f"{record.findings.status:<8} {record.fields['case_id']}: {findings}"
    if ruling := record.fields.get("ruling"):
        line += f"; ruled {ruling}"
    return line


def _records_in_file(project: Project, file: str) -> Iterator[CheckedRecord]:
    path = project.find(file)
    for case_id, findings in check_foreign(json_lines(read_text(path), path), file):
        yield CheckedRecord({"case_id": case_id}, findings)


def _records_of_decision(project: Project, reference: str | None) -> Iterator[CheckedRecord]:
    """Yield the candidate's outcome records, each with a reviewer's ruling if it has one."""
    decision, archive = Archive(project.work).find(reference)
    labels = latest_labels(project.work).get(decision.id, {})
    for trial in archive.trials(decision.shards):
        for finding in trial.findings:
            if finding.outcome and trial.side == "candidate":
                ruling = _ruling(labels.get(FindingKey.of(finding.clause, trial)))
                yield CheckedRecord(msgspec.to_builtins(finding.outcome) | {"ruling": ruling}, finding.outcome.findings)


def _ruling(label: Label | None) -> str | None:
    if label is None:
        return None
    return f"{'pass' if label.passes else 'fail'} by {label.reviewer}"
