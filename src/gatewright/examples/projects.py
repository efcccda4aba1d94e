"""Starts a user's project from an example."""

import json
from importlib.resources import files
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
    """Nothing is written if any of its files is there already."""
    wanted = _files(example)
    if judge:
        wanted[SETTINGS_FILE] += f"\njudge:\n  model: {json.dumps(judge)}\n".encode()
        wanted[f"contracts/{example}.yaml"] += JUDGED_CLAUSES.encode()
    if taken := [name for name in (*wanted, f"datasets/{example}") if (folder / name).exists()]:
        raise InputError(f"It already has {', '.join(taken)}. Name an empty folder.", folder)
    store = Store(folder.absolute())
    for name, data in wanted.items():
        store.create(name, data)
    project = Project(folder)
    source = next(path for path in _folder("datasets").iterdir() if path.stem == example)
    cases = [replace(case, origin="synthetic") for case in read_cases(source)]
    Versions(project.datasets, example).publish(lambda _: cases, "example", f"The {example} example")
    return project


def _files(example: str) -> dict[str, bytes]:
    own = {path.name: path for path in _folder(example).iterdir() if path.is_file() and path.stem != "__init__"}
    contracts = [
        path for path in _folder("contracts").iterdir() if path.name.startswith(example) or path.name == SCHEMA
    ]
    found = own | {f"contracts/{path.name}": path for path in contracts}
    found |= {target: _folder("infra") / name for name, target in CI_FILES.items()}
    wanted = {name: path.read_bytes() for name, path in found.items()}
    contract = f"contracts/{example}.yaml"
    return wanted | {contract: f"# yaml-language-server: $schema={SCHEMA}\n".encode() + wanted[contract]}


def _folder(name: str) -> Path:
    return Path(str(files("gatewright.examples"))) / name
