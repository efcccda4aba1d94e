import click

from gatewright import api
from gatewright.cli.common import json_option, prefect_option, project_option, show
from gatewright.reports.summaries import curate_sentence

MAX_SHOWN = 10


@click.command()
@click.argument("dataset")
@click.argument("files", nargs=-1)
@project_option
@prefect_option
@json_option
def curate(dataset: str, files: tuple[str, ...], project_folder: str, prefect: bool, as_json: bool) -> None:
    """Queue waiting candidate rows, and the cases in FILES, for review: redacted and deduplicated."""
    result = api.curate(dataset, files, project=project_folder, prefect=prefect)
    lines = [curate_sentence(result)]
    lines += [f"  {row.id} repeats {row.of} ({row.where})" for row in result.dropped[:MAX_SHOWN]]
    if result.duplicates > MAX_SHOWN:
        lines.append("  … `--json` lists them all.")
    if result.queued:
        lines.append(f"Next: gatewright review {dataset}, or gatewright queue {dataset}")
    show(result, as_json, *lines)
