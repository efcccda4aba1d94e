"""`--against REF`: what a change removes or loosens is a reason to review it, and is applied all the same."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from gatewright.contracts import Contract, load_contract
from gatewright.contracts.weakening import combined, loosened
from gatewright.datasets import Dataset, Versions
from gatewright.datasets.formats.readers import READERS
from gatewright.decisions.record import Reason
from gatewright.errors import InputError
from gatewright.project import Project
from gatewright.project.inputs import load_dataset
from gatewright.project.settings import Settings
from gatewright.runs import Case
from gatewright.runs.case import TREATMENTS
from gatewright.store.git import folder_at

DESCRIPTIVE = ("intent", "origin", "reason", "source_trace_id", "source_decision_id", "dataset_version", "contract_id")
"""The fields of a case that do not change what it tests."""
GUARDED_SETTINGS = ("baseline", "judge", "tools", "hooks", "shadow")


def apply_base_ref(
    ref: str, project: Project, settings: Settings, contract: Contract, dataset: Dataset | None
) -> tuple[Contract, Dataset | None, list[Reason]]:
    """Add what the ref's contract and cases have and the given ones lack, and give a reason for each weakening.

    The ref's own gatewright.yaml names its contract and dataset. Where it does not, the gate's `settings` do.
    """
    folder = folder_at(project.root, ref)
    if not folder.is_dir():
        return contract, dataset, []
    old = Project(folder)
    reasons = [_weakening(message) for message in _changed_settings(old.settings, project.settings)]
    path = _path_at_ref(old, project, old.settings.contract or settings.contract)
    if path and path.exists():
        try:
            old_contract = load_contract(path, old.code)
        except InputError:  # Refusing would also stop the change that mends it.
            reasons.append(_weakening(f"The contract at {ref} does not load, so it was not applied or compared."))
        else:
            reasons += [_weakening(message, clause=clause) for clause, message in loosened(old_contract, contract)]
            contract = combined(old_contract, contract, ref)
    if old_dataset := _dataset_at_ref(old, project, old.settings.dataset or settings.dataset):
        cases = {case.id: case for case in dataset.cases} if dataset else {}
        for case in old_dataset.cases:
            if message := _how_it_weakened(case, cases.get(case.id)):
                reasons.append(_weakening(message, case_id=case.id))
                cases[case.id] = case
        dataset = Dataset((dataset or old_dataset).manifest, list(cases.values()))
    return contract, dataset, reasons


def _weakening(message: str, *, clause: str | None = None, case_id: str | None = None) -> Reason:
    return Reason(treatment="review", kind="weakened", clause=clause, case_id=case_id, message=message)


def _path_at_ref(old: Project, project: Project, name: str | None) -> Path | None:
    if name is None:
        return None
    path = Path(name)
    return old.root / (path.relative_to(project.root) if path.is_relative_to(project.root) else path)


def _dataset_at_ref(old: Project, project: Project, name: str | None) -> Dataset | None:
    if name and (path := _path_at_ref(old, project, name)) and path.suffix.lower() in READERS:
        return load_dataset(old, str(path)) if path.exists() else None
    return load_dataset(old, name) if name and Versions(old.datasets, name.partition("@")[0]).numbers() else None


def _how_it_weakened(old: Case, new: Case | None) -> str | None:
    """A case may gain expectations and gravity. Any other change to what it tests may be a loosening."""
    if new is None:
        return "A case was removed."
    if old.release_treatment and new.release_treatment:
        new = replace(new, release_treatment=min(old.release_treatment, new.release_treatment, key=TREATMENTS.index))
    if not old.must_pass:
        new = replace(new, must_pass=False)
    stated = [
        name for name in Case.__struct_fields__ if name not in DESCRIPTIVE and getattr(old, name) not in (None, {})
    ]
    changed = [name for name in stated if getattr(new, name) != getattr(old, name)]
    if old.clause is None and new.clause is not None and (old.release_treatment or old.consequence_class):
        changed.append("clause")  # The raised treatment held for every clause, and now holds for one.
    return f"A case changed in {', '.join(changed)}, and may be looser." if changed else None


def _changed_settings(old: Settings, new: Settings) -> Iterator[str]:
    for name in GUARDED_SETTINGS:
        if getattr(old, name) != getattr(new, name) and getattr(old, name) != getattr(Settings(), name):
            yield f"`{name}` changed in gatewright.yaml."
    if old.baseline and old.baseline != old.candidate and old.agents.get(old.baseline) != new.agents.get(old.baseline):
        yield "The baseline's definition changed in gatewright.yaml."
    if new.repeats < old.repeats or new.timeout > old.timeout:
        yield "gatewright.yaml has fewer `repeats` or a longer `timeout`."
