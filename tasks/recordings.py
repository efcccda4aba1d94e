"""A side that is not called: runs from files, or the stored trials of an earlier decision."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from gatewright.datasets import Dataset
from gatewright.decisions.archive import Archive
from gatewright.decisions.record import AgentInfo
from gatewright.errors import InputError
from gatewright.project import Project
from gatewright.runs import Case, Run, Side, Trial, digest, input_id
from gatewright.runs.case import TREATMENTS
from gatewright.store.remote import url_of
from gatewright.tasks.inputs import runs_in
from gatewright.traces.formats.plain import opening_id
from gatewright.traces.sources.files import files_digest

MAX_NOTES = 5


@dataclass
class Recording:
    info: AgentInfo
    trials: list[Trial]
    """Not yet checked. Each holds its run."""
    rounds_of: str | None = None
    """The decision in which these trials were run in rounds with another side's."""


def read_recording(name: str, path: Path, project: Project, side: Side, notes: list[str]) -> Recording:
    problems: list[InputError] = []
    runs = list(runs_in(project, [path], problems.append))
    content = files_digest([path])
    whole = path.absolute()
    within = (
        url_of(path) or (whole.relative_to(project.root) if whole.is_relative_to(project.root) else whole).as_posix()
    )
    for item, run in enumerate(runs):
        run.case_id = run.case_id or (opening_id(run) if run.query else run.trace_id)
        if run.source:
            run.source.item, run.source.within, run.source.digest = item, within, content
    trials = []
    taken: dict[str, set[int]] = defaultdict(set)
    for run in sorted(runs, key=lambda run: run.trial is None):
        used = taken[case_id := str(run.case_id)]
        number = len(used) if run.trial is None else run.trial
        while number in used:
            number += 1
        used.add(number)
        trials.append(Trial(side=side, case_id=case_id, trial=number, run=run, source=run.source))
    for problem in (
        problem for problem in problems if problem.line
    ):  # It may have held a violation, so it never passes.
        run = Run(error=str(problem), unreadable=True, missing=["calls", "reply"])
        trials.append(Trial(side=side, case_id=f"{Path(str(problem.path)).name}:{problem.line}", stray=True, run=run))
    notes += [str(problem) for problem in problems[:MAX_NOTES]]
    versions = sorted({run.agent_version for run in runs if run.agent_version})
    info = AgentInfo(agent=name, version=", ".join(versions) or None, digest=content)
    return Recording(info, trials)


def replay(project: Project, spec: str, side: Side) -> Recording:
    """`decision:ID` is that decision's candidate, and `decision:ID:baseline` its baseline."""
    reference = spec.removeprefix("decision:").removesuffix(":candidate")
    stored: Side = "baseline" if reference.endswith(":baseline") else "candidate"
    decision, archive = Archive(project.work).find(reference.removesuffix(":baseline"))
    if (summary := decision.baseline if stored == "baseline" else decision.candidate) is None:
        raise InputError(f"Decision {decision.id} had no baseline.")
    trials = with_runs((t for t in archive.trials(decision.shards) if t.side == stored and not t.absent), project)
    name = f"{summary.agent} (as stored in decision {decision.id})"
    info = AgentInfo(agent=name, version=summary.version, digest=digest([decision.id, stored]))
    in_rounds = decision.comparison is not None and decision.comparison.method == "rerun"
    trials = [
        replace(trial, side=side, stray=trial.stray and bool(trial.run and trial.run.unreadable)) for trial in trials
    ]
    return Recording(info, trials, decision.id if in_rounds else None)


def with_runs(trials: Iterable[Trial], project: Project) -> list[Trial]:
    """The trials, those that hold only a reference with their runs read again. A file that changed is refused."""
    trials = list(trials)
    read: dict[str | None, list[Run]] = {}
    for within, then in {(t.source.within, t.source.digest) for t in trials if t.source and not t.run}:
        path = Path(url_of(str(within)) or project.root / str(within))
        if files_digest([path]) != then:
            raise InputError("The decision's runs were read from here, and it has changed since.", path)
        read[within] = list(runs_in(project, [path]))

    def run_of(trial: Trial) -> Run:
        found = trial.run or (read[trial.source.within][trial.source.item] if trial.source else None)
        return found or Run(error=trial.error, unreadable=True, missing=["calls", "reply"])

    return [replace(trial, run=run_of(trial)) for trial in trials]


def merged_cases(dataset: Dataset | None, recordings: Sequence[Recording]) -> dict[str, Case]:
    """The dataset's cases, or else those of either side. Fields beside a recorded run fill what a case leaves open."""
    cases = {case.id: case for case in dataset.cases} if dataset else {}
    for recording in recordings:
        if dataset:
            recording.trials = [trial for trial in recording.trials if not _is_outdated(trial, cases)]
        for trial in recording.trials:
            if trial.stray or trial.run is None or (dataset and trial.case_id not in cases):
                trial.stray = True
            elif not dataset or trial.source:
                cases[trial.case_id] = _merge(cases.get(trial.case_id), trial.run.case) or Case(id=trial.case_id)
    return cases


def _is_outdated(trial: Trial, cases: dict[str, Case]) -> bool:
    """A stored answer to a case whose input has changed since is no answer to it."""
    case, then = cases.get(trial.case_id), trial.run and not trial.source and trial.run.case
    return bool(case and then and input_id(case) != input_id(then))


def _merge(own: Case | None, other: Case | None) -> Case | None:
    if own is None or other is None or own == other:
        return own or other
    gaps = {name: getattr(other, name) for name in Case.__struct_fields__ if getattr(own, name) is None}
    treatments = filter(None, (own.release_treatment, other.release_treatment))
    gaps["release_treatment"] = max(treatments, key=TREATMENTS.index, default=None)
    return replace(own, **gaps | {"must_pass": own.must_pass or other.must_pass, "extra": other.extra | own.extra})
