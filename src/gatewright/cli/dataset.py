import click
from msgspec.structs import asdict

from gatewright.cli.common import json_option, print_json, project_option, reviewer_option, show
from gatewright.cli.promote import show_new_version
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
def log(name: str, project_folder: str, as_json: bool) -> None:
    """List the versions, newest first."""
    versions = Versions(Project(project_folder).datasets, name)
    for number in reversed(versions.numbers() or [1]):
        version = versions.read(number)
        manifest, rows = version.manifest, len(version.cases)
        size = count(rows, "case")
        heading = f"v{number}  {manifest.created:%F %R}  {manifest.digest[:12]}  {size}  {manifest.reviewer}"
        if manifest.note:
            heading += f"  {manifest.note}"
        erasures = (f"    {note.removed} forgotten on {note.time:%F} by {note.reviewer}" for note in manifest.forgotten)
        show(asdict(manifest) | {"rows": rows}, as_json, heading, *erasures)


@dataset.command("show")
@name_argument
@project_option
@json_option
def show_cases(name: str, project_folder: str, as_json: bool) -> None:
    """Print the cases, one a line."""
    for case in load_dataset(Project(project_folder), name).cases:
        must_pass = " must pass" if case.must_pass else ""
        show(case_to_row(case), as_json, f"{case.id}  [{case.intent or '-'}]{must_pass}  {question_of(case)}")


@dataset.command()
@name_argument
@click.argument("versions", nargs=-1, type=int)
@project_option
@json_option
def diff(name: str, versions: tuple[int, ...], project_folder: str, as_json: bool) -> None:
    """Show what changed between two VERSIONS: by default, the last two."""
    stored = Versions(Project(project_folder).datasets, name)
    new = versions[1] if len(versions) > 1 else max(stored.numbers(), default=1)
    old = versions[0] if versions else new - 1
    difference = history.difference(stored.read(old).cases if old else [], stored.read(new).cases)
    show(difference, as_json, f"Version {old} to {new}:", *(history.lines(difference) or ["no change"]))


@dataset.command()
@name_argument
@click.option("--contract", "contract_file", metavar="FILE")
@project_option
@json_option
def coverage(name: str, contract_file: str | None, project_folder: str, as_json: bool) -> None:
    """Count the cases for each intent, clause and origin, and name the gaps."""
    project = Project(project_folder)
    contract = contract_if_any(project, contract_file)
    result = measure_coverage(load_dataset(project, name), contract, project.settings.intents)
    heading = f"{count(result.rows, 'case')}, {result.must_pass} must pass; owner {result.owner or 'unknown'}"
    if result.days_since_review is not None:
        heading += f"; last reviewed {count(result.days_since_review, 'day')} ago"
    lines = [heading]
    for title, counts in (("Intents", result.intents), ("Clauses", result.clauses), ("Origins", result.origins)):
        if counts:
            lines += [title, *(f"  {number:>6}  {key}" for key, number in counts.items())]
    show(result, as_json, *lines, *result.gaps)


@dataset.command()
@name_argument
@click.option("--format", "format_name", type=click.Choice(list(FORMATS)), default="foundry", show_default=True)
@click.option("--out", metavar="FILE", help="[default: standard output]")
@project_option
def export(name: str, format_name: str, out: str | None, project_folder: str) -> None:
    """Write the cases as Foundry JSONL, as the ai-agent-evals action's JSON, or for a spreadsheet."""
    version = load_dataset(Project(project_folder), name)
    data = FORMATS[format_name](version.cases, version.manifest.name)
    if out:
        Store.write_file(out, data)
    else:
        click.echo(data, nl=False)


@dataset.command()
@name_argument
@project_option
@json_option
def publish(name: str, project_folder: str, as_json: bool) -> None:
    """Upload a version to the Foundry project."""
    from gatewright.datasets.formats import foundry
    from gatewright.user_code import event_loop

    project = Project(project_folder)
    upload = event_loop.run(foundry.publish(load_dataset(project, name), project.settings.foundry))
    show(upload, as_json, f"It is in Foundry as {upload['name']}, version {upload['version']}: {upload['id']}")


@dataset.command()
@name_argument
@reviewer_option
@click.option("--note", metavar="TEXT")
@project_option
@json_option
def seal(name: str, reviewer: str, note: str | None, project_folder: str, as_json: bool) -> None:
    """Make an edited or merged cases.jsonl the next version. Of a merge conflict, both sides are kept."""
    show_new_version(promotion.seal(Project(project_folder), name, reviewer, note), as_json)


@dataset.command()
@name_argument
@project_option
@json_option
def verify(name: str, project_folder: str, as_json: bool) -> None:
    """Check every version against its digest and its parent, and cases.jsonl against the latest."""
    versions = Versions(Project(project_folder).datasets, name)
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
def forget(
    name: str,
    person: str | None,
    trace: str | None,
    case: str | None,
    reviewer: str,
    dry_run: bool,
    project_folder: str,
    as_json: bool,
) -> None:
    """Remove one person's or one trace's cases from every version and from the work store."""
    project = Project(project_folder)
    result = erasure.forget(project, name, reviewer, person=person, trace=trace, case=case, dry_run=dry_run)
    verb = "Would remove" if dry_run else "Removed"
    from_versions = f"{count(len(result.cases), 'case')} from {count(len(result.versions), 'version')}"
    summary = f"{verb} {from_versions}, and {count(result.work_rows, 'row')} from the work store."
    show(result, as_json, summary, *result.cases, result.note)
