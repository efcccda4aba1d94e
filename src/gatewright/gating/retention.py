"""Deletes old trials, except those of a decision that is pinned as a side of some gate. Records always stay."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from gatewright.decisions.archive import matching_ids
from gatewright.gating.plan import GatePlan
from gatewright.project import Project
from gatewright.store import keys

PIN = re.compile(r"(?<=decision:)[0-9a-f-]+(?!\w)|\b\d{8}-\d{6}-[0-9a-f]{8}\b")
"""A reference after `decision:`, or a whole id anywhere, as in a variable."""
FILES_WITH_PINS = ("*.y*ml", "infra/**/*.y*ml", ".github/workflows/*.y*ml")
"""These cover gatewright.yaml, prefect.yaml and the CI workflows."""


def expire_trials(plan: GatePlan) -> None:
    """A decision is pinned while a project file names it, and for `retention_days` after a gate last used it."""
    work, days = plan.project.work, plan.settings.retention_days
    for recording in plan.recorded.values():
        if recording.decision_id:
            work.create(f"{keys.PINS}/{plan.id}/{recording.decision_id}", b"")
    keys.expire(work, keys.PINS, days)
    if old := {keys.id_in(key) for key in keys.older_than(work, keys.TRIALS, days)}:
        used = {key.rpartition("/")[2] for key in work.list(keys.PINS)}
        named = {match for reference in _pins_in_files(plan.project) for match in matching_ids(reference, old)}
        keys.expire(work, keys.TRIALS, days, keep=used | named)


def _pins_in_files(project: Project) -> Iterator[str]:
    """Search the project's folder, and the root of its repository, where the workflows are."""
    repository = next((folder for folder in project.root.parents if (folder / ".git").exists()), project.root)
    for folder, pattern in product({project.root, repository}, FILES_WITH_PINS):
        for path in filter(Path.is_file, folder.glob(pattern)):
            text = path.read_bytes().replace(b"\0", b"").decode("latin-1")  # An id is ASCII in any encoding.
            yield from PIN.findall(text)
