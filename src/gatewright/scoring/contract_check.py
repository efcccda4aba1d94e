"""Shows that each clause of a contract can fail."""

from collections.abc import Sequence
from itertools import islice

from gatewright.contracts import Checker, Clause, Contract
from gatewright.contracts.mutations import mutated_runs
from gatewright.contracts.tool_names import name_matches
from gatewright.decisions.archive import Archive
from gatewright.project import Project
from gatewright.project.inputs import runs_in
from gatewright.runs import Run
from gatewright.runs.messages import flat_definition
from gatewright.runs.result import Result
from gatewright.scoring.judges import Subject
from gatewright.scoring.recordings import with_runs
from gatewright.scoring.scorer import Scorer

MAX_RUNS_TO_MUTATE = 40
"""How many passing runs are mutated for each clause."""


class ContractCheckResult(Result):
    runs: int
    fired: dict[str, str]
    """The fault that made a clause fail, for each clause that can."""
    never_fired: list[str]
    judged: list[str]
    """The clauses that rest on a judge. `calibrate` shows whether they can fail."""
    unseen_tools: dict[str, list[str]]
    """The tools that a clause names and that no run or definition has, by clause."""


def check_contract(
    project: Project, contract: Contract, paths: Sequence[str], decision: str | None
) -> ContractCheckResult:
    """Try to make each clause fail, on the recorded runs in `paths` or else on the trials of a decision."""
    subjects = [subject for subject in _subjects(project, paths, decision) if subject.run.error is None]
    checker = Scorer(project, contract, quoting=False).checker
    clauses = checker.contract.clauses
    faults = {
        clause.id: _fault_that_fires(checker, clause, subjects) for clause in clauses if clause not in checker.judged
    }
    seen = {name for subject in subjects for name in _tools(subject.run)}
    return ContractCheckResult(
        runs=len(subjects),
        fired={clause_id: fault for clause_id, fault in faults.items() if fault},
        never_fired=[clause_id for clause_id, fault in faults.items() if not fault],
        judged=[clause.id for clause in checker.judged],
        unseen_tools={clause.id: unseen for clause in clauses if (unseen := _unseen_tools(clause, seen))},
    )


def _subjects(project: Project, paths: Sequence[str], decision: str | None) -> list[Subject]:
    if paths:
        return [Subject(run, run.case) for run in runs_in(project, map(project.find, paths))]
    record, archive = Archive(project.work).find(decision)
    trials = with_runs(archive.trials(record.shards), project)
    return [Subject(trial.run, trial.run.case, trial.evidence) for trial in trials if trial.run]


def _fault_that_fires(checker: Checker, clause: Clause, subjects: list[Subject]) -> str | None:
    by_status: dict[str, list[Subject]] = {}
    for subject in subjects:
        by_status.setdefault(checker.status(clause, subject.run, subject.case, subject.evidence), []).append(subject)
    for status in ("pass", "not_applicable"):
        for subject in islice(by_status.get(status, ()), MAX_RUNS_TO_MUTATE):
            for fault, mutated in mutated_runs(subject.run, clause, subject.case):
                if checker.status(clause, mutated, subject.case, subject.evidence) == "fail":
                    return fault
    return "a run as it was" if "fail" in by_status else None


def _unseen_tools(clause: Clause, seen: set[str]) -> list[str]:
    return sorted(name for name in clause.scope.named_tools if not any(name_matches(name, tool) for tool in seen))


def _tools(run: Run) -> set[str]:
    case = run.case
    defined = [*(run.tool_definitions or ()), *((case and case.tool_definitions) or ())]
    called = {call.name for message in run.messages for call in message.calls}
    return called | {str(flat_definition(tool).get("name")) for tool in defined}
