from typing import Any

import click
import msgspec
from msgspec.structs import asdict

from gatewright.cli.common import json_option, project_option, show
from gatewright.datasets.formats.readers import json_lines
from gatewright.decisions.archive import Archive
from gatewright.decisions.labels import labels
from gatewright.errors import InputError
from gatewright.outcomes.records import check_foreign
from gatewright.project import Project
from gatewright.runs.outcome import OutcomeFindings
from gatewright.store.text import read_text


@click.command()
@click.argument("file", required=False)
@click.option("--decision", metavar="ID", help="Show the records that a decision left, with any rulings.")
@project_option
@json_option
def outcomes(file: str | None, decision: str | None, project: str, as_json: bool) -> None:
    """Check the outcome records in a JSONL FILE. Exits 1 if one fails, is unknown or has incomplete evidence."""
    opened = Project(project)
    if file:
        path = opened.find(file)
        checked = check_foreign(json_lines(read_text(path), path), file)
        found = [({"case_id": case_id}, findings) for case_id, findings in checked]
    else:
        found = _stored(opened, decision)
    if not found:
        raise InputError("There are no outcome records here, so nothing was checked.", file)
    for fields, findings in found:
        named = asdict(findings)
        line = (
            f"{findings.status:<8} {fields['case_id']}: {', '.join(f'{k} {str(v).lower()}' for k, v in named.items())}"
        )
        show(fields | named, as_json, line + (f"; ruled {fields['ruling']}" if fields.get("ruling") else ""))
    click.get_current_context().exit(int(any(findings.status != "pass" for _, findings in found)))


def _stored(project: Project, reference: str | None) -> list[tuple[dict[str, Any], OutcomeFindings]]:
    decision, archive = Archive(project.work).find(reference)
    rulings = {
        label.subject: f"{'pass' if label.passes else 'fail'} by {label.reviewer}" for label in labels(project.work)
    }
    return [
        (
            msgspec.to_builtins(finding.outcome)
            | {"ruling": rulings.get((decision.id, finding.clause, trial.side, trial.case_id, trial.trial))},
            finding.outcome.findings,
        )
        for trial in archive.trials(decision.shards)
        for finding in trial.findings
        if finding.outcome and trial.side == "candidate"
    ]
