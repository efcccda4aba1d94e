from collections import Counter
from pathlib import Path

import click

from gatewright.cli.common import json_option, print_json, project_option, show
from gatewright.curation.queue_edits import apply_sheet, sheet_rows
from gatewright.datasets.duplicates import question_of
from gatewright.datasets.formats.writers import to_csv, to_workbook
from gatewright.datasets.queue import Entry, Queue
from gatewright.project import Project
from gatewright.reports.escaping import count, printable
from gatewright.runs import case_to_row
from gatewright.store import Store

WRITERS = {".csv": to_csv, ".xlsx": to_workbook}


@click.command()
@click.argument("dataset")
@click.option("--export", "export_file", metavar="FILE", help="Write the queue as .xlsx or .csv.")
@click.option("--import", "import_file", metavar="FILE", help="Take back an edited export, with its `verdict` column.")
@click.option("--reviewer", metavar="NAME", help="Who edited it.")
@project_option
@json_option
def queue(
    dataset: str,
    export_file: str | None,
    import_file: str | None,
    reviewer: str | None,
    project_folder: str,
    as_json: bool,
) -> None:
    """Show the review queue, or edit it in a spreadsheet."""
    project = Project(project_folder)
    entries = Queue(project.work, dataset).choose(None)
    if import_file:
        _import_sheet(project, dataset, import_file, reviewer=reviewer, as_json=as_json)
    elif export_file:
        _export_sheet(entries, dataset, export_file, as_json=as_json)
    else:
        _print_entries(entries, as_json=as_json)


def _import_sheet(project: Project, dataset: str, file: str, *, reviewer: str | None, as_json: bool) -> None:
    if not reviewer:
        raise click.UsageError("--import needs --reviewer.")
    states = Counter(entry.state for entry in apply_sheet(project, dataset, project.find(file), reviewer))
    lines = [f"{states['accepted']} accepted, {states['rejected']} rejected, {states['waiting']} edited and waiting."]
    if states["accepted"]:
        lines.append(f"Next: gatewright promote {dataset} --reviewer NAME")
    show(states, as_json, *lines)


def _export_sheet(entries: list[Entry], dataset: str, file: str, *, as_json: bool) -> None:
    write = WRITERS.get(Path(file).suffix.lower())
    if write is None:
        raise click.UsageError("--export takes a file that ends in .xlsx or .csv.")
    Store.write_file(file, write(sheet_rows(entries)))
    show(
        {"rows": len(entries), "path": file},
        as_json,
        f"Wrote {count(len(entries), 'case')} to {file}.",
        f"Set `verdict` to accept or reject. Then: gatewright queue {dataset} --import {file} --reviewer NAME",
    )


def _print_entries(entries: list[Entry], *, as_json: bool) -> None:
    if as_json:
        for entry in entries:
            print_json(case_to_row(entry.case) | {"state": entry.state, "observed": entry.observed})
    else:
        lines = [printable(f"{entry.case.id}  {entry.state:<8}  {question_of(entry.case)}", 160) for entry in entries]
        click.echo("\n".join([*lines, f"{count(len(entries), 'case')} in the queue."]))
