from collections import Counter
from pathlib import Path

import click

from gatewright.cli.common import json_option, print_json, project_option, show
from gatewright.curation.queue_edits import apply_sheet, sheet_rows
from gatewright.datasets.duplicates import question_of
from gatewright.datasets.formats.writers import to_csv, to_workbook
from gatewright.datasets.queue import Queue
from gatewright.project import Project
from gatewright.reports.escaping import count, printable
from gatewright.runs import case_to_row
from gatewright.store import Store

WRITERS = {".csv": to_csv, ".xlsx": to_workbook}


@click.command()
@click.argument("dataset")
@click.option("--export", "target", metavar="FILE", help="Write the queue as .xlsx or .csv.")
@click.option("--import", "source", metavar="FILE", help="Take back an edited export, with its `verdict` column.")
@click.option("--reviewer", metavar="NAME", help="Who edited it.")
@project_option
@json_option
def queue(
    dataset: str, target: str | None, source: str | None, reviewer: str | None, project: str, as_json: bool
) -> None:
    """Show the review queue, or edit it in a spreadsheet."""
    opened = Project(project)
    entries = Queue(opened.work, dataset).choose(None)
    if source:
        if not reviewer:
            raise click.UsageError("--import needs --reviewer.")
        states = Counter(entry.state for entry in apply_sheet(opened, dataset, opened.find(source), reviewer))
        tally = f"{states['accepted']} accepted, {states['rejected']} rejected, {states['waiting']} edited and waiting."
        show(states, as_json, tally, f"Next: gatewright promote {dataset} --reviewer NAME" * bool(states["accepted"]))
    elif target:
        if (write := WRITERS.get(Path(target).suffix.lower())) is None:
            raise click.UsageError("--export takes a file that ends in .xlsx or .csv.")
        Store.write_file(target, write(sheet_rows(entries)))
        step = f"Set `verdict` to accept or reject. Then: gatewright queue {dataset} --import {target}"
        show(
            {"rows": len(entries), "path": target},
            as_json,
            f"Wrote {count(len(entries), 'case')} to {target}.",
            f"{step} --reviewer NAME",
        )
    elif as_json:
        for entry in entries:
            print_json(case_to_row(entry.case) | {"state": entry.state, "observed": entry.observed})
    else:
        lines = [f"{e.case.id}  {e.state:<8}  {question_of(e.case)}" for e in entries]
        click.echo(
            "\n".join([*(printable(line, 160) for line in lines), f"{count(len(entries), 'case')} in the queue."])
        )
