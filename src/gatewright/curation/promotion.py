"""Makes a dataset's next version from the cases that a person has approved."""

from collections.abc import Sequence

from gatewright.contracts import Contract
from gatewright.curation.redaction import redact_entries
from gatewright.curation.regressions import regression_cases
from gatewright.curation.results import PromoteResult
from gatewright.datasets import Dataset, Versions
from gatewright.datasets.queue import Entry, Queue
from gatewright.decisions.archive import Archive
from gatewright.errors import InputError
from gatewright.project import Project
from gatewright.project.inputs import contract_if_any
from gatewright.runs import Case
from gatewright.runs.case import EXPECTATIONS

MAX_IDS_IN_WARNING = 5


def promote(
    dataset: str,
    ids: Sequence[str] = (),
    *,
    reviewer: str,
    all: bool = False,
    decision: str | None = None,
    reason: str | None = None,
    project: str = ".",
) -> PromoteResult:
    """Make the next version: from queued cases, from those accepted in review, or from a decision's failures."""
    if decision:
        return _promote_failures(Project(project), dataset, decision, ids, reviewer=reviewer, reason=reason)
    return _promote_queued(Project(project), dataset, ids, everything=all, reviewer=reviewer, reason=reason)


def seal(project: Project, name: str, reviewer: str, note: str | None) -> PromoteResult:
    """Make the edited text the next version. Every case that the latest version lacks is redacted first."""
    versions = Versions(project.datasets, name)
    text = project.datasets.get(versions.text_key)
    if text is None:
        path = project.datasets.locate(versions.text_key)
        raise InputError("There is no such file, so there is nothing to seal.", path)
    latest = versions.latest()
    before = {case.id: case for case in latest.cases} if latest else {}
    cases = versions.cases_in(text)
    edited = [Entry(case=case) for case in cases if before.get(case.id) != case]
    redacted = iter(redact_entries(project, edited) if edited else ())
    cases = [case if before.get(case.id) == case else next(redacted).case for case in cases]
    dataset = versions.publish(lambda _: cases, _checked_reviewer(reviewer), note or "Sealed an edit", sealing=True)
    return _summarise(versions, dataset, before, warnings=[])


def _promote_failures(
    project: Project, name: str, decision_id: str, ids: Sequence[str], *, reviewer: str, reason: str | None
) -> PromoteResult:
    versions = Versions(project.datasets, name)
    decision, archive = Archive(project.work).find(decision_id)
    cases = regression_cases(project, decision, archive, ids=ids, target=versions.current())
    return _publish(project, versions, cases, reviewer=reviewer, note=reason or f"Failures of decision {decision.id}")


def _promote_queued(
    project: Project, name: str, ids: Sequence[str], *, everything: bool, reviewer: str, reason: str | None
) -> PromoteResult:
    """Promote the queued cases that are named, or every open one, or else those that were accepted in review."""
    versions = Versions(project.datasets, name)
    queue = Queue(project.work, name)
    chosen = queue.choose(ids or None) if ids or everything else list(queue.entries("accepted").values())
    if not chosen:
        advice = "Name the cases, or give --all." if queue.entries("waiting") else f"Run `gatewright curate {name}`."
        raise InputError(f"There is nothing to promote. {advice}")
    result = _publish(project, versions, [entry.case for entry in chosen], reviewer=reviewer, note=reason)
    queue.mark(chosen, "promoted", reviewer, reason)
    return result


def _publish(
    project: Project, versions: Versions, cases: list[Case], *, reviewer: str, note: str | None
) -> PromoteResult:
    """Add the cases to the dataset. Each replaces any case that has its id."""
    before: dict[str, Case] = {}
    contract = contract_if_any(project)

    def add_cases(current: list[Case]) -> list[Case]:
        before.update((case.id, case) for case in current)
        return list((before | {case.id: case for case in cases}).values())

    dataset = versions.publish(add_cases, _checked_reviewer(reviewer), note)
    return _summarise(versions, dataset, before, warnings=_warnings(cases, contract))


def _checked_reviewer(reviewer: str) -> str:
    if not reviewer.strip():
        raise InputError("A version needs the name of its reviewer.")
    return reviewer.strip()


def _summarise(versions: Versions, dataset: Dataset, before: dict[str, Case], warnings: list[str]) -> PromoteResult:
    return PromoteResult(
        version=dataset.manifest.version,
        added=sum(case.id not in before for case in dataset.cases),
        changed=sum(case.id in before and before[case.id] != case for case in dataset.cases),
        rows=len(dataset.cases),
        path=versions.store.locate(versions.key(dataset.manifest.version or 0)),
        warnings=warnings,
    )


def _warnings(cases: list[Case], contract: Contract | None) -> list[str]:
    ids = _ids_that_test_nothing(cases, contract)
    if not ids:
        return []
    lack = "expect nothing that a clause reads" if contract else "expect nothing"
    listed = ", ".join(ids[:MAX_IDS_IN_WARNING])
    if len(ids) > MAX_IDS_IN_WARNING:
        listed += "…"
    return [f"{len(ids)} of these cases {lack}, and may test nothing: {listed}"]


def _ids_that_test_nothing(cases: list[Case], contract: Contract | None) -> list[str]:
    """List the cases that expect nothing that a clause reads, and that no clause for every case applies to."""
    clauses = [clause for clause in contract.clauses if clause.treatment != "diagnostic"] if contract else []
    fields_read = {field for clause in clauses for field in clause.scope.case_fields} if contract else set(EXPECTATIONS)
    for_every_case = [clause for clause in clauses if not clause.scope.case_fields - {"*"}]

    def is_tested(case: Case) -> bool:
        if case.clause or any(case.fixtures or not clause.scope.named_tools for clause in for_every_case):
            return True
        return any(getattr(case, name, case.extra.get(name)) is not None for name in fields_read)

    return [case.id for case in cases if not is_tested(case)]
