from itertools import chain, count
from pathlib import Path

import click

from gatewright.examples.story import tell
from gatewright.reports import terminal


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
def demo(folder: Path | None) -> None:
    """Tell the retail story, offline, in a new project: FOLDER, or gatewright-demo."""
    names = chain(["gatewright-demo"], (f"gatewright-demo-{number}" for number in count(2)))
    folder = folder or next(path for path in map(Path, names) if not path.exists())
    for step in tell(folder):
        click.echo((click.style(step, bold=True) if isinstance(step, str) else terminal.render(step)) + "\n")
    click.echo(
        f"The project is in {folder}. Change agents.py or contracts/retail.yaml there, and run `gatewright gate`."
    )
