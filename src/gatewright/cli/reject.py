import click

from gatewright.cli.common import json_option, project_option, reviewer_option, show
from gatewright.datasets.queue import Queue
from gatewright.project import Project
from gatewright.reports.escaping import count


@click.command()
@click.argument("dataset")
@click.argument("ids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every case in the queue.")
@reviewer_option
@click.option("--reason", required=True, metavar="TEXT")
@project_option
@json_option
def reject(
    dataset: str, ids: tuple[str, ...], everything: bool, reviewer: str, reason: str, project_folder: str, as_json: bool
) -> None:
    """Take cases off the review queue. They and their duplicates are not queued again."""
    if bool(ids) == everything:
        raise click.UsageError("Name the cases, or give --all.")
    queue = Queue(Project(project_folder).work, dataset)
    rejected = queue.mark(queue.choose(ids or None), "rejected", reviewer, reason)
    show({"rejected": len(rejected)}, as_json, f"Rejected {count(len(rejected), 'case')}.")
