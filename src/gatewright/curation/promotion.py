"""A person's decision on what enters a dataset."""

from collections.abc import Iterator, Sequence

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
    opened = Project(project)
    versions, queue = Versions(opened.datasets, dataset), Queue(opened.work, dataset)
    if decision:
        record, archive = Archive(opened.work).find(decision)
        cases = regression_cases(opened, record, archive, ids, versions.current())
        return _publish(opened, versions, cases, reviewer, reason or f"Failures of decision {record.id}")
    chosen = queue.choose(ids or None) if ids or all else list(queue.entries("accepted").values())
    if not chosen:
        advice = "Name the cases, or give --all." if queue.entries("waiting") else f"Run `gatewright curate {dataset}`."
        raise InputError(f"There is nothing to promote. {advice}")
    promoted = _publish(opened, versions, [entry.case for entry in chosen], reviewer, reason)
    queue.mark(chosen, "promoted", reviewer, reason)
    return promoted


def seal(project: Project, name: str, reviewer: str, note: str | None) -> PromoteResult:
    """Make the edited text the next version. Every case that the latest version lacks is redacted first."""
    versions = Versions(project.datasets, name)
    if (text := project.datasets.get(versions.text_key)) is None:
        raise InputError(
            "There is no such file, so there is nothing to seal.", project.datasets.locate(versions.text_key)
        )
    before = {case.id: case for case in latest.cases} if (latest := versions.latest()) else {}
    cases = versions.edited(text)
    edited = [Entry(case=case) for case in cases if before.get(case.id) != case]
    clean = iter(redact_entries(project, edited) if edited else ())
    cases = [case if before.get(case.id) == case else next(clean).case for case in cases]
    dataset = versions.publish(lambda _: cases, _named(reviewer), note or "Sealed an edit", sealing=True)
    return _outcome(versions, dataset, before, [])


def _publish(project: Project, versions: Versions, cases: list[Case], reviewer: str, note: str | None) -> PromoteResult:
    before: dict[str, Case] = {}
    contract = contract_if_any(project)

    def change(current: list[Case]) -> list[Case]:
        before.update((case.id, case) for case in current)
        return list((before | {case.id: case for case in cases}).values())

    dataset = versions.publish(change, _named(reviewer), note)
    return _outcome(versions, dataset, before, list(_warnings(cases, contract)))


def _named(reviewer: str) -> str:
    if not reviewer.strip():
        raise InputError("A version needs the name of its reviewer.")
    return reviewer.strip()


def _outcome(versions: Versions, dataset: Dataset, before: dict[str, Case], warnings: list[str]) -> PromoteResult:
    added = sum(case.id not in before for case in dataset.cases)
    changed = sum(before.get(case.id, case) != case for case in dataset.cases)
    path = versions.store.locate(versions.key(dataset.manifest.version or 0))
    return PromoteResult(dataset.manifest.version, added, changed, len(dataset.cases), path, warnings)


def _warnings(cases: list[Case], contract: Contract | None) -> Iterator[str]:
    """A case tests nothing if it expects nothing that a clause reads, and no clause holds for every case."""
    clauses = [clause for clause in contract.clauses if clause.treatment != "diagnostic"] if contract else []
    read = {field for clause in clauses for field in clause.scope.case_fields} if contract else set(EXPECTATIONS)
    general = [clause for clause in clauses if not clause.scope.case_fields - {"*"}]

    def is_tested(case: Case) -> bool:
        by_general = any(case.fixtures or not clause.scope.named_tools for clause in general)
        return by_general or any(getattr(case, name, case.extra.get(name)) is not None for name in read)

    if idle := [case.id for case in cases if not (case.clause or is_tested(case))]:
        lack = "expect nothing that a clause reads" if contract else "expect nothing"
        yield f"{len(idle)} of these cases {lack}, and may test nothing: {', '.join(idle[:5])}{'…' * (len(idle) > 5)}"
