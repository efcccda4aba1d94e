from typing import Any

import click

from gatewright.cli.common import json_option, print_json, project_option, reviewer_option, show
from gatewright.cli.promote import report
from gatewright.curation import erasure, promotion
from gatewright.curation.coverage import measure_coverage
from gatewright.datasets import Versions, history
from gatewright.datasets.duplicates import question_of
from gatewright.datasets.formats.writers import FORMATS
from gatewright.errors import StoreError
from gatewright.project import Project
from gatewright.project.inputs import contract_if_any, load_dataset
from gatewright.reports.escaping import count
from gatewright.runs import case_to_row
from gatewright.store import Store

name_argument = click.argument("name")


@click.group()
def dataset() -> None:
    """Inspect and maintain a dataset's versions. NAME@3 is version 3."""


@dataset.command()
@name_argument
@project_option
@json_option
def log(name: str, project: str, as_json: bool) -> None:
    """List the versions, newest first."""
    versions = Versions(Project(project).datasets, name)
    for number in reversed(versions.numbers() or [1]):
        version = versions.read(number)
        about, rows = version.manifest, len(version.cases)
        line = f"v{number}  {about.created:%F %R}  {about.digest[:12]}  {count(rows, 'case')}  {about.reviewer}"
        line += f"  {about.note}" if about.note else ""
        forgotten = (f"    {note.removed} forgotten on {note.time:%F} by {note.reviewer}" for note in about.forgotten)
        show(
            {name: getattr(about, name) for name in about.__struct_fields__} | {"rows": rows}, as_json, line, *forgotten
        )


@dataset.command("show")
@name_argument
@project_option
@json_option
def show_cases(name: str, project: str, as_json: bool) -> None:
    """Print the cases, one a line."""
    for case in load_dataset(Project(project), name).cases:
        show(
            case_to_row(case),
            as_json,
            f"{case.id}  [{case.intent or '-'}]{' must pass' * case.must_pass}  {question_of(case)}",
        )


@dataset.command()
@name_argument
@click.argument("versions", nargs=-1, type=int)
@project_option
@json_option
def diff(name: str, versions: tuple[int, ...], project: str, as_json: bool) -> None:
    """Show what changed between two VERSIONS: by default, the last two."""
    stored = Versions(Project(project).datasets, name)
    new = versions[1] if len(versions) > 1 else max(stored.numbers(), default=1)
    old = versions[0] if versions else new - 1
    found = history.difference(stored.read(old).cases if old else [], stored.read(new).cases)
    show(found, as_json, f"Version {old} to {new}:", *(history.lines(found) or ["no change"]))


@dataset.command()
@name_argument
@click.option("--contract", metavar="FILE")
@project_option
@json_option
def coverage(name: str, contract: str | None, project: str, as_json: bool) -> None:
    """Count the cases for each intent, clause and origin, and name the gaps."""
    opened = Project(project)
    terms = contract_if_any(opened, contract)
    found = measure_coverage(load_dataset(opened, name), terms, opened.settings.intents)
    age = "" if found.days_since_review is None else f"; last reviewed {count(found.days_since_review, 'day')} ago"
    lines = [f"{count(found.rows, 'case')}, {found.must_pass} must pass; owner {found.owner or 'unknown'}{age}"]
    for title, counts in (("Intents", found.intents), ("Clauses", found.clauses), ("Origins", found.origins)):
        lines += [title * bool(counts), *(f"  {number:>6}  {key}" for key, number in counts.items())]
    show(found, as_json, *lines, *found.gaps)


@dataset.command()
@name_argument
@click.option("--format", "form", type=click.Choice(list(FORMATS)), default="foundry", show_default=True)
@click.option("--out", metavar="FILE", help="[default: standard output]")
@project_option
def export(name: str, form: str, out: str | None, project: str) -> None:
    """Write the cases as Foundry JSONL, as the ai-agent-evals action's JSON, or for a spreadsheet."""
    found = load_dataset(Project(project), name)
    data = FORMATS[form](found.cases, found.manifest.name)
    if out:
        Store.write_file(out, data)
    else:
        click.echo(data, nl=False)


@dataset.command()
@name_argument
@project_option
@json_option
def publish(name: str, project: str, as_json: bool) -> None:
    """Upload a version to the Foundry project."""
    from gatewright.datasets.formats import foundry
    from gatewright.user_code import event_loop

    opened = Project(project)
    found = event_loop.run(foundry.publish(load_dataset(opened, name), opened.settings.foundry))
    show(found, as_json, f"It is in Foundry as {found['name']}, version {found['version']}: {found['id']}")


@dataset.command()
@name_argument
@reviewer_option
@click.option("--note", metavar="TEXT")
@project_option
@json_option
def seal(name: str, reviewer: str, note: str | None, project: str, as_json: bool) -> None:
    """Make an edited or merged cases.jsonl the next version. Of a merge conflict, both sides are kept."""
    report(promotion.seal(Project(project), name, reviewer, note), as_json)


@dataset.command()
@name_argument
@project_option
@json_option
def verify(name: str, project: str, as_json: bool) -> None:
    """Check every version against its digest and its parent, and cases.jsonl against the latest."""
    versions = Versions(Project(project).datasets, name)
    if faults := list(history.faults(versions)):
        if as_json:
            print_json({"ok": False, "faults": faults})
        raise StoreError("\n".join(faults))
    show({"ok": True, "faults": []}, as_json, f"All is as it was stored: {count(len(versions.numbers()), 'version')}.")


@dataset.command()
@name_argument
@click.option("--person", metavar="VALUE", help="An e-mail address, phone number or full name.")
@click.option("--trace", metavar="ID")
@click.option("--case", metavar="ID")
@reviewer_option
@click.option("--dry-run", is_flag=True, help="Only list the cases.")
@project_option
@json_option
def forget(name: str, reviewer: str, project: str, as_json: bool, **options: Any) -> None:
    """Remove one person's or one trace's cases from every version and from the work store."""
    found = erasure.forget(Project(project), name, reviewer, **options)
    verb = "Would remove" if options["dry_run"] else "Removed"
    where = f"{count(len(found.cases), 'case')} from {count(len(found.versions), 'version')}"
    show(
        found,
        as_json,
        f"{verb} {where}, and {count(found.work_rows, 'row')} from the work store.",
        *found.cases,
        found.note,
    )
