"""A person's decision on what enters a dataset."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gatewright.contracts import Contract
from gatewright.datasets import Dataset, Versions
from gatewright.datasets.queue import Entry, Queue
from gatewright.decisions.archive import Archive
from gatewright.decisions.record import Decision
from gatewright.decisions.regressions import failures, passing_baseline, regression_case
from gatewright.errors import InputError
from gatewright.project import Project
from gatewright.runs import Case, Run, input_id
from gatewright.runs.case import EXPECTATIONS
from gatewright.runs.replay import runnable_case
from gatewright.runs.result import Result
from gatewright.tasks.curation import redact
from gatewright.tasks.inputs import contract_if_any, load_dataset
from gatewright.tasks.recordings import with_runs


class PromoteResult(Result):
    version: int | None
    added: int
    changed: int
    rows: int
    path: str
    warnings: list[str] = []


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
        cases = _regressions(opened, record, archive, ids, versions.current())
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
    clean = iter(redact(project, edited) if edited else ())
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


def _regressions(
    project: Project, decision: Decision, archive: Archive, ids: Sequence[str], target: Dataset | None
) -> list[Case]:
    trials = archive.trials(decision.shards)
    found = [pair for pair in failures(decision, trials) if not ids or pair[0].case_id in ids]
    missing = set(ids) - {trial.case_id for trial, _ in found}
    if missing or not found:
        raise InputError(
            f"Decision {decision.id} has no failure of {', '.join(sorted(missing)) or 'a case'} to promote."
        )
    right = passing_baseline(decision, trials)
    curated = _curated(project, decision)
    taken = {case.id: case for case in target.cases} if target else {}
    cases = []
    for trial, (_, finding) in zip(with_runs((trial for trial, _ in found), project), found, strict=True):
        run = trial.run or Run()
        known = curated.get(trial.case_id)
        case = known if known and trial.source is None else runnable_case(run, known)
        case = regression_case(decision, replace(case, id=trial.case_id), trial, finding, right.get(trial.case_id))
        if not (case.query or case.messages or case.turns):
            raise InputError(f"The run of {trial.case_id} has no user turn, so no case can be made of it.")
        if known is None or input_id(known) != input_id(case):
            case = redact(project, [Entry(case=case)])[0].case
        if (same := taken.get(case.id)) and same.clause != case.clause:
            case.id = f"{case.id}-{case.clause}"
        cases.append(case)
    return cases


def _curated(project: Project, decision: Decision) -> dict[str, Case]:
    """The cases of the dataset version that the decision used. They are redacted already."""
    used = decision.dataset
    if used is None or used.version is None:
        return {}
    return {case.id: case for case in load_dataset(project, f"{used.name}@{used.version}").cases}
