from itertools import chain, count
from pathlib import Path

import click

from gatewright.examples.story import tell_story
from gatewright.reports import terminal


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
def demo(folder: Path | None) -> None:
    """Tell the retail story, offline, in a new project: FOLDER, or gatewright-demo."""
    folder = folder or _unused_folder()
    for step in tell_story(folder):
        text = click.style(step, bold=True) if isinstance(step, str) else terminal.render(step)
        click.echo(f"{text}\n")
    click.echo(
        f"The project is in {folder}. Change agents.py or contracts/retail.yaml there, and run `gatewright gate`."
    )


def _unused_folder() -> Path:
    names = chain(["gatewright-demo"], (f"gatewright-demo-{number}" for number in count(2)))
    return next(path for path in map(Path, names) if not path.exists())
