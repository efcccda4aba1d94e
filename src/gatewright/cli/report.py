import click

from gatewright.cli.common import project_option
from gatewright.project import Project
from gatewright.reports.bundle import decision_report, trend_report
from gatewright.store import Store, keys


@click.command()
@click.argument("decision", required=False)
@click.option("--trend", is_flag=True, help="Chart decisions and live rates over time.")
@click.option("--days", type=click.IntRange(1), default=60, show_default=True, help="How far back the trend goes.")
@click.option("--out", "--html", metavar="FILE", help="[default: a file in .gatewright/reports]")
@project_option
def report(decision: str | None, trend: bool, days: int, out: str | None, project_folder: str) -> None:
    """Write one self-contained HTML file: of the latest decision, or of DECISION (an id, or an --out folder)."""
    project = Project(project_folder)
    if trend:
        name, page = "trend", trend_report(project, days)
    else:
        record, page = decision_report(project, decision)
        name = record.id
    if out:
        Store.write_file(out, page.encode())
    else:
        key = f"{keys.REPORTS}/{name}.html"
        project.local.replace(key, page.encode())
        out = project.local.locate(key)
    click.echo(out)
