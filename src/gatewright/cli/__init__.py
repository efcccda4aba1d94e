"""The command line. Each command is a module of this package, imported only when it is run."""

import importlib
import io
import sys

import click

from gatewright import __version__
from gatewright.errors import GatewrightError

COMMANDS = {
    "demo": "Tell the retail story, offline.",
    "init": "Start a project from an example.",
    "gate": "Decide whether a candidate may ship.",
    "signoff": "Record a reviewer's answer to a REVIEW.",
    "contract": "Check a contract, or print its schema.",
    "runs": "Show how trace and result files are read.",
    "harvest": "Pick candidate rows from traces.",
    "curate": "Redact, deduplicate and queue cases for review.",
    "queue": "Show the review queue, or edit it in a spreadsheet.",
    "promote": "Make the next version of a dataset.",
    "reject": "Take cases off the review queue.",
    "dataset": "Inspect and maintain a dataset's versions.",
    "watch": "Score live traffic, and alert.",
    "outcomes": "Check outcome records.",
    "label": "Rule on one finding.",
    "calibrate": "Compare a judge with reviewed labels.",
    "rubric": "Draft and approve rubrics.",
    "report": "Write a decision's report, or the trend, as HTML.",
    "review": "Open the curator's page.",
    "serve": "Run the schedules and triggers through Prefect.",
    "trigger": "Start a gate if the agent has changed.",
    "doctor": "Check settings, endpoints, credentials and roles.",
    "redact": "Print a JSONL file's lines, redacted.",
}


class Commands(click.Group):
    """The group of all commands. It lists them without importing them, and turns their errors into exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"gatewright.cli.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        """Run a command. Whatever goes wrong exits with 2, because 1 means BLOCK."""
        from gatewright.traces.workers import raise_gc_threshold

        raise_gc_threshold()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack a character that a case has.
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (KeyboardInterrupt, click.Abort):
            click.echo("Interrupted.", err=True)
            ctx.exit(130)
        except Exception as error:
            if ctx.params["debug"]:
                raise
            click.echo(f"Error: {_error_message(error)}", err=True)
            ctx.exit(2)


def _error_message(error: Exception) -> str:
    if isinstance(error, GatewrightError | OSError):
        return str(error)
    # An unforeseen error may quote production text, so only its type is shown.
    return f"Unexpected {type(error).__name__}. Run `gatewright --debug …` for the traceback."


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
@click.option("--project", metavar="DIR", help="The project's folder.  [default: the current one]")
@click.option("--debug", is_flag=True, help="Show tracebacks. They may quote unredacted text.")
def main(project: str | None, debug: bool) -> None:
    """Decide whether a new version of an AI agent may ship."""
