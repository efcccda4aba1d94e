from itertools import islice

import click

from gatewright.cli.common import print_json, project_option
from gatewright.datasets.formats.readers import json_lines
from gatewright.project import Project
from gatewright.store.text import read_text

BATCH_ROWS = 2000


@click.command()
@click.argument("file")
@project_option
def redact(file: str, project_folder: str) -> None:
    """Print a JSONL file's lines, redacted. Each line is redacted by itself."""
    project = Project(project_folder)
    path = project.find(file)
    rows = (row for _, row in json_lines(read_text(path), path))
    while batch := list(islice(rows, BATCH_ROWS)):
        for row in project.redactor.redact_all(batch):
            print_json(row)
