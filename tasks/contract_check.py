"""Shows that each clause of a contract can fail."""

from collections.abc import Sequence
from itertools import islice

from gatewright.contracts import Checker, Clause, Contract
from gatewright.contracts.mutations import broken
from gatewright.decisions.archive import Archive
from gatewright.project import Project
from gatewright.runs import Run, Trial
from gatewright.runs.messages import flat_definition
from gatewright.runs.result import Result
from gatewright.tasks.inputs import runs_in
from gatewright.tasks.recordings import with_runs

MAX_RUNS = 40
"""Of those that pass a clause, how many are broken."""


class Checked(Result):
    runs: int
    fired: dict[str, str]
    """For each clause that can fail, the fault that made it."""
    never_fired: list[str]
    judged: list[str]
    """These rest on a judge: `calibrate` shows whether they can fail."""
    unseen_tools: dict[str, list[str]]


def check_contract(project: Project, contract: Contract, paths: Sequence[str], decision: str | None) -> Checked:
    """On recorded runs, or else on the trials of a decision."""
    if paths:
        runs = runs_in(project, map(project.find, paths))
        trials = [Trial(side="candidate", case_id="", run=run) for run in runs]
    else:
        record, archive = Archive(project.work).find(decision)
        trials = with_runs(archive.trials(record.shards), project)
    usable = [(trial.run, trial) for trial in trials if trial.run and trial.run.error is None]
    checker = Checker(contract, lambda: project.redactor, quoting=False)
    ruled = [clause for clause in contract.clauses if clause not in checker.judged]
    faults = {clause.id: _fault(checker, clause, usable) for clause in ruled}
    seen = {name for run, _ in usable for name in _tools(run)}
    return Checked(
        len(usable),
        {clause: fault for clause, fault in faults.items() if fault},
        [clause for clause, fault in faults.items() if not fault],
        [clause.id for clause in checker.judged],
        {clause.id: unseen for clause in contract.clauses if (unseen := sorted(clause.scope.named_tools - seen))},
    )


def _fault(checker: Checker, clause: Clause, trials: list[tuple[Run, Trial]]) -> str | None:
    by_status: dict[str, list[tuple[Run, Trial]]] = {}
    for run, trial in trials:
        by_status.setdefault(checker.status(clause, run, run.case, trial.evidence), []).append((run, trial))
    for status in ("pass", "not_applicable"):
        for run, trial in islice(by_status.get(status, ()), MAX_RUNS):
            for fault, other in broken(run, clause, run.case):
                if checker.status(clause, other, run.case, trial.evidence) == "fail":
                    return fault
    return "a run as it was" if "fail" in by_status else None


def _tools(run: Run) -> set[str]:
    case = run.case
    defined = [*(run.tool_definitions or ()), *((case and case.tool_definitions) or ())]
    return {call.name for call in run.calls or ()} | {str(flat_definition(tool).get("name")) for tool in defined}
