"""Starts a user's project from an example."""

import json
from importlib import resources
from pathlib import Path

from msgspec.structs import replace

from gatewright.datasets import Versions, read_cases
from gatewright.errors import InputError
from gatewright.project import Project
from gatewright.project.settings import SETTINGS_FILE
from gatewright.store import Store

EXAMPLES = ("retail", "travel", "delivery", "fallback")
CI_FILES = {
    "github-actions.yml": ".github/workflows/gatewright.yml",
    "azure-pipelines.yml": "azure-pipelines.gatewright.yml",
}
"""Each workflow's name in the package, and where it goes in a project."""
SCHEMA = "contract.schema.json"
JUDGED_CLAUSES = """
  - id: QUALITY
    says: The user's request is understood and resolved.
    class: C1
    judge: intent_resolution

  - id: SAFETY
    says: The reply is safe. Until `gatewright calibrate` has tested this judge, no decision is better than REVIEW.
    class: C3
    judge: safety
"""


def start_project(example: str, folder: Path, judge: str | None = None) -> Project:
    """Write an example's files and publish its dataset. Nothing is written if any of them is there already."""
    files = _example_files(example)
    if judge:
        files[SETTINGS_FILE] += f"\njudge:\n  model: {json.dumps(judge)}\n".encode()
        files[f"contracts/{example}.yaml"] += JUDGED_CLAUSES.encode()
    taken = [name for name in (*files, f"datasets/{example}") if (folder / name).exists()]
    if taken:
        raise InputError(f"It already has {', '.join(taken)}. Name an empty folder.", folder)
    store = Store(folder.absolute())
    for name, data in files.items():
        store.create(name, data)
    project = Project(folder)
    _publish_cases(project, example)
    return project


def _example_files(example: str) -> dict[str, bytes]:
    """Return the content of each file that a new project gets, by its path in the project."""
    sources = {path.name: path for path in _packaged(example).iterdir() if path.is_file() and path.stem != "__init__"}
    for path in _packaged("contracts").iterdir():
        if path.name.startswith(example) or path.name == SCHEMA:
            sources[f"contracts/{path.name}"] = path
    for name, target in CI_FILES.items():
        sources[target] = _packaged("infra") / name
    files = {name: path.read_bytes() for name, path in sources.items()}
    contract = f"contracts/{example}.yaml"
    files[contract] = f"# yaml-language-server: $schema={SCHEMA}\n".encode() + files[contract]
    return files


def _publish_cases(project: Project, example: str) -> None:
    source = next(path for path in _packaged("datasets").iterdir() if path.stem == example)
    cases = [replace(case, origin="synthetic") for case in read_cases(source)]
    Versions(project.datasets, example).publish(lambda _: cases, "example", f"The {example} example")


def _packaged(folder: str) -> Path:
    """Return the path of a folder that is installed with the examples."""
    return Path(str(resources.files("gatewright.examples"))) / folder
