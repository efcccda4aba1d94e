"""A side that is not called: runs from files, or the stored trials of an earlier decision."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from gatewright.datasets import Dataset
from gatewright.decisions.archive import Archive
from gatewright.decisions.record import AgentInfo
from gatewright.errors import InputError, without_quotations
from gatewright.project import Project
from gatewright.project.inputs import runs_in
from gatewright.runs import Case, Run, Side, Trial, digest, input_id
from gatewright.runs.case import TREATMENTS
from gatewright.store.remote import url_of
from gatewright.traces.formats.plain import opening_id
from gatewright.traces.sources.files import files_digest

MAX_PROBLEMS = 5


@dataclasses.dataclass(frozen=True)
class Recording:
    info: AgentInfo
    trials: Sequence[Trial]
    """The trials are not yet scored, and each holds its run."""
    problems: Sequence[str] = ()
    """The first few things that could not be read."""
    decision_id: str | None = None
    """The decision whose stored trials these are, if they are not from files."""
    rounds_of: str | None = None
    """The decision in which these trials were run in rounds with another side's, if they were."""


def read_recording(name: str, path: Path, project: Project, side: Side) -> Recording:
    problems: list[InputError] = []
    runs = list(runs_in(project, [path], problems.append))
    content, within = files_digest([path]), _stored_path(path, project)
    for item, run in enumerate(runs):
        run.case_id = run.case_id or (opening_id(run) if run.query else run.trace_id)
        if run.source:
            run.source.item, run.source.within, run.source.digest = item, within, content
    trials = [
        *_numbered_trials(runs, side),
        *(_unreadable_trial(problem, side) for problem in problems if problem.line),
    ]
    versions = sorted({run.agent_version for run in runs if run.agent_version})
    info = AgentInfo(agent=name, version=", ".join(versions) or None, digest=content)
    return Recording(info, trials, [without_quotations(str(problem)) for problem in problems[:MAX_PROBLEMS]])


def replay(project: Project, spec: str, side: Side) -> Recording:
    """Read stored trials: `decision:ID` names that decision's candidate, and `decision:ID:baseline` its baseline."""
    reference = spec.removeprefix("decision:").removesuffix(":candidate")
    stored_side: Side = "baseline" if reference.endswith(":baseline") else "candidate"
    decision, archive = Archive(project.work).find(reference.removesuffix(":baseline"))
    if (summary := decision.baseline if stored_side == "baseline" else decision.candidate) is None:
        raise InputError(f"Decision {decision.id} had no baseline.")
    stored = [trial for trial in archive.trials(decision.shards) if trial.side == stored_side and not trial.absent]
    trials = [
        replace(trial, side=side, stray=trial.stray and bool(trial.run and trial.run.unreadable))
        for trial in with_runs(stored, project)
    ]
    name = f"{summary.agent} (as stored in decision {decision.id})"
    info = AgentInfo(agent=name, version=summary.version, digest=digest([decision.id, stored_side]))
    in_rounds = decision.comparison is not None and decision.comparison.method == "rerun"
    return Recording(info, trials, decision_id=decision.id, rounds_of=decision.id if in_rounds else None)


def with_runs(trials: Iterable[Trial], project: Project) -> list[Trial]:
    """Give each trial that holds only a reference its run, by reading the file again. A changed file is refused."""
    trials = list(trials)
    runs_by_path: dict[str | None, list[Run]] = {}
    for within, content in {
        (trial.source.within, trial.source.digest) for trial in trials if trial.source and not trial.run
    }:
        path = Path(url_of(str(within)) or project.root / str(within))
        if files_digest([path]) != content:
            raise InputError("The decision's runs were read from here, and it has changed since.", path)
        runs_by_path[within] = list(runs_in(project, [path]))

    def run_of(trial: Trial) -> Run:
        if trial.run:
            return trial.run
        return runs_by_path[trial.source.within][trial.source.item] if trial.source else _unreadable_run(trial.error)

    return [replace(trial, run=run_of(trial)) for trial in trials]


def fitted_to(dataset: Dataset | None, recording: Recording) -> Recording:
    """Mark the trials of cases that the dataset lacks as strays, and drop stored answers to inputs that changed."""
    if dataset is None:
        return recording
    cases = {case.id: case for case in dataset.cases}
    trials = [
        trial if trial.case_id in cases else replace(trial, stray=True)
        for trial in recording.trials
        if not _is_outdated(trial, cases.get(trial.case_id))
    ]
    return dataclasses.replace(recording, trials=trials)


def merged_cases(dataset: Dataset | None, recordings: Iterable[Recording]) -> dict[str, Case]:
    """Return the dataset's cases, or else those of either side. Fields beside a run fill what its case leaves open."""
    cases = {case.id: case for case in dataset.cases} if dataset else {}
    for trial in (trial for recording in recordings for trial in recording.trials):
        if trial.run and not trial.stray and (trial.source or not dataset):
            cases[trial.case_id] = _merge(cases.get(trial.case_id), trial.run.case) or Case(id=trial.case_id)
    return cases


def _stored_path(path: Path, project: Project) -> str:
    """Write a path as a decision keeps it: relative to the project where it can be, so that the project may move."""
    whole = path.absolute()
    return url_of(path) or (whole.relative_to(project.root) if whole.is_relative_to(project.root) else whole).as_posix()


def _numbered_trials(runs: Sequence[Run], side: Side) -> list[Trial]:
    """Make a trial of each run. It keeps the number that it came with, or else gets its case's next free one."""
    trials = []
    taken: dict[str, set[int]] = defaultdict(set)
    for run in sorted(runs, key=lambda run: run.trial is None):
        case_id = str(run.case_id)
        number = len(taken[case_id]) if run.trial is None else run.trial
        while number in taken[case_id]:
            number += 1
        taken[case_id].add(number)
        trials.append(Trial(side=side, case_id=case_id, trial=number, run=run, source=run.source))
    return trials


def _unreadable_trial(problem: InputError, side: Side) -> Trial:
    """A line that cannot be read may have held a violation, so it becomes a trial that never passes."""
    case_id = f"{Path(str(problem.path)).name}:{problem.line}"
    return Trial(side=side, case_id=case_id, stray=True, run=_unreadable_run(without_quotations(str(problem))))


def _unreadable_run(error: str | None) -> Run:
    return Run(error=error, unreadable=True, missing=["calls", "reply"])


def _is_outdated(trial: Trial, case: Case | None) -> bool:
    answered = trial.run.case if trial.run and not trial.source else None
    return bool(case and answered and input_id(case) != input_id(answered))


def _merge(own: Case | None, other: Case | None) -> Case | None:
    if own is None or other is None or own == other:
        return own or other
    gaps = {name: getattr(other, name) for name in Case.__struct_fields__ if getattr(own, name) is None}
    treatments = filter(None, (own.release_treatment, other.release_treatment))
    gaps["release_treatment"] = max(treatments, key=TREATMENTS.index, default=None)
    return replace(own, **gaps | {"must_pass": own.must_pass or other.must_pass, "extra": other.extra | own.extra})
