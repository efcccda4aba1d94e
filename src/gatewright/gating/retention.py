"""Deletes old trials, except those of a decision that is pinned as a side of some gate. Records always stay."""

import re
from collections.abc import Iterator
from contextlib import suppress

from gatewright.decisions.archive import matching_ids
from gatewright.errors import InputError
from gatewright.gating.plan import GatePlan
from gatewright.project import Project
from gatewright.store import keys
from gatewright.store.text import read_text

PIN = re.compile(r"decision:([0-9a-f-]+)(?!\w)")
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
    for pattern in FILES_WITH_PINS:
        for path in project.root.glob(pattern):
            with suppress(InputError):
                yield from PIN.findall(read_text(path))
