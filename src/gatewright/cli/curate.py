import click

from gatewright.cli.common import json_option, prefect_option, project_option, show
from gatewright.flows.curate import curate as flow
from gatewright.orchestration import launch
from gatewright.reports.escaping import count

MAX_SHOWN = 10


@click.command()
@click.argument("dataset")
@click.argument("files", nargs=-1)
@project_option
@prefect_option
@json_option
def curate(dataset: str, files: tuple[str, ...], project: str, prefect: bool, as_json: bool) -> None:
    """Queue waiting candidate rows, and the cases in FILES, for review: redacted and deduplicated."""
    result = launch(flow, prefect=prefect, dataset=dataset, files=list(files), project=project)
    show(
        result,
        as_json,
        f"Queued {count(result.queued, 'case')}, and dropped {count(result.duplicates, 'duplicate')}.",
        *(f"  {row.id} repeats {row.of} ({row.where})" for row in result.dropped[:MAX_SHOWN]),
        "  … `--json` lists them all." * (result.duplicates > MAX_SHOWN),
        f"Next: gatewright review {dataset}, or gatewright queue {dataset}" * bool(result.queued),
    )
