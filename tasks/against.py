"""`--against REF`: what a change removes or loosens is a reason to review it, and is applied all the same."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gatewright.contracts import Contract, load_contract
from gatewright.contracts.weakening import combined, loosened
from gatewright.datasets import Dataset, Versions
from gatewright.datasets.formats.readers import READERS
from gatewright.decisions.record import Reason
from gatewright.project import Project, Settings
from gatewright.runs import Case
from gatewright.runs.case import TREATMENTS
from gatewright.store.git import folder_at
from gatewright.tasks.inputs import load_dataset

DESCRIPTIVE = ("intent", "origin", "reason", "source_trace_id", "source_decision_id", "dataset_version", "contract_id")
GUARDED_SETTINGS = ("baseline", "judge", "tools", "hooks", "shadow")


def held_against(
    ref: str, project: Project, options: dict[str, Any], contract: Contract, dataset: Dataset | None
) -> tuple[Contract, Dataset | None, list[Reason]]:
    """The ref's own gatewright.yaml names its contract and dataset. Where it does not, the options do."""
    folder = folder_at(project.root, ref)
    if not folder.is_dir():
        return contract, dataset, []
    old = Project(folder)
    found: list[tuple[str | None, str | None, str]] = [
        (None, None, text) for text in _settings(old.settings, project.settings)
    ]
    path = _at(old, project, old.settings.contract or options["contract"] or project.settings.contract)
    if path and path.exists():
        before = load_contract(path)
        found += [(clause, None, text) for clause, text in loosened(before, contract)]
        contract = combined(before, contract, ref)
    if earlier := _dataset(old, project, old.settings.dataset or options["dataset"] or project.settings.dataset):
        cases = {case.id: case for case in dataset.cases} if dataset else {}
        for case in earlier.cases:
            if text := _weaker(case, cases.get(case.id)):
                found.append((None, case.id, text))
                cases[case.id] = case
        dataset = Dataset((dataset or earlier).manifest, list(cases.values()))
    reasons = [Reason(treatment="review", kind="weakened", clause=c, case_id=i, message=text) for c, i, text in found]
    return contract, dataset, reasons


def _at(old: Project, project: Project, name: str | None) -> Path | None:
    if name is None:
        return None
    path = Path(name)
    return old.root / (path.relative_to(project.root) if path.is_relative_to(project.root) else path)


def _dataset(old: Project, project: Project, name: str | None) -> Dataset | None:
    if name and (path := _at(old, project, name)) and path.suffix.lower() in READERS:
        return load_dataset(old, str(path)) if path.exists() else None
    return load_dataset(old, name) if name and Versions(old.datasets, name.partition("@")[0]).numbers() else None


def _weaker(old: Case, new: Case | None) -> str | None:
    """A case may gain expectations and gravity. Any other change to what it tests may be a loosening."""
    if new is None:
        return "A case was removed."
    if old.release_treatment and new.release_treatment:
        new = replace(new, release_treatment=min(old.release_treatment, new.release_treatment, key=TREATMENTS.index))
    stated = [
        name for name in Case.__struct_fields__ if name not in DESCRIPTIVE and getattr(old, name) not in (None, {})
    ]
    changed = [
        name
        for name in stated
        if getattr(new, name) != getattr(old, name) and (name, old.must_pass) != ("must_pass", False)
    ]
    changed += ["clause"] * (
        old.clause is None and new.clause is not None and bool(old.release_treatment or old.consequence_class)
    )
    return f"A case changed in {', '.join(changed)}, and may be looser." if changed else None


def _settings(old: Settings, new: Settings) -> Iterator[str]:
    for name in GUARDED_SETTINGS:
        if getattr(old, name) != getattr(new, name) and getattr(old, name) != getattr(Settings(), name):
            yield f"`{name}` changed in gatewright.yaml."
    if old.baseline and old.baseline != old.candidate and old.agents.get(old.baseline) != new.agents.get(old.baseline):
        yield "The baseline's definition changed in gatewright.yaml."
    if new.repeats < old.repeats or new.timeout > old.timeout:
        yield "gatewright.yaml has fewer `repeats` or a longer `timeout`."
