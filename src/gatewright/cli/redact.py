from itertools import islice

import click

from gatewright.cli.common import print_json, project_option
from gatewright.errors import InputError
from gatewright.project import Project
from gatewright.traces.files import documents

BATCH = 2000


@click.command()
@click.argument("file")
@project_option
def redact(file: str, project: str) -> None:
    """Print a JSONL file's lines, redacted. Each line is redacted by itself."""
    opened = Project(project)
    lines = (document for _, document in documents(opened.find(file), _refuse))
    while batch := list(islice(lines, BATCH)):
        for line in opened.redactor.redact_all(batch):
            print_json(line)


def _refuse(problem: InputError) -> None:
    raise problem
