from itertools import islice

import click

from gatewright.cli.common import print_json, project_option
from gatewright.datasets.formats.readers import json_lines
from gatewright.project import Project
from gatewright.store.text import read_text

BATCH = 2000


@click.command()
@click.argument("file")
@project_option
def redact(file: str, project: str) -> None:
    """Print a JSONL file's lines, redacted. Each line is redacted by itself."""
    opened = Project(project)
    path = opened.find(file)
    lines = (row for _, row in json_lines(read_text(path), path))
    while batch := list(islice(lines, BATCH)):
        for line in opened.redactor.redact_all(batch):
            print_json(line)
