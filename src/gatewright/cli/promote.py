from typing import Any

import click

from gatewright.cli.common import json_option, project_option, reviewer_option, show, warn
from gatewright.curation import promotion
from gatewright.curation.results import PromoteResult
from gatewright.reports.escaping import count


@click.command()
@click.argument("dataset")
@click.argument("ids", nargs=-1)
@click.option("--all", is_flag=True, help="Every case in the queue.")
@click.option("--decision", metavar="ID", help="The failures of a decision, or of those IDS, as regression cases.")
@reviewer_option
@click.option("--reason", "--note", metavar="TEXT")
@project_option
@json_option
def promote(project_folder: str, as_json: bool, **options: Any) -> None:
    """Make the next version of a dataset. With no IDS, --all or --decision, it takes the accepted cases."""
    show_new_version(promotion.promote(project=project_folder, **options), as_json)


def show_new_version(result: PromoteResult, as_json: bool) -> None:
    for warning in result.warnings:
        warn(warning)
    changes = f"{result.added} added, {result.changed} changed"
    show(result, as_json, f"Version {result.version} has {count(result.rows, 'case')} ({changes}): {result.path}")
