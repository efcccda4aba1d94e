"""The steps of harvest: read what is new, choose the runs worth keeping, and store them as redacted rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from gatewright.contracts import Checker, Contract
from gatewright.datasets import Versions, candidate_rows
from gatewright.datasets.duplicates import question_of
from gatewright.datasets.queue import Entry
from gatewright.datasets.sampling import SPREAD, Pick, Sampler, is_small_talk, ranked
from gatewright.errors import InputError
from gatewright.orchestration import task
from gatewright.project import Project
from gatewright.runs import Finding, Run, digest, input_id
from gatewright.runs.case import TREATMENTS
from gatewright.runs.replay import observed, runnable_case
from gatewright.runs.result import Result
from gatewright.tasks.curation import redact
from gatewright.tasks.inputs import contract_if_any, runs_in, trace_paths
from gatewright.traces.assembly.stitcher import Stitcher
from gatewright.traces.reader import CONTENT_OFF

SEEN = "harvested"
LONGEST_HARVEST = timedelta(hours=1)
MAX_PROBLEMS = 20
UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class HarvestResult(Result):
    read: int
    kept: int
    dropped: dict[str, int]
    path: str | None
    unreadable: int
    problems: list[str]


@dataclass
class Filter:
    agent: str | None
    version: str | None
    since: datetime | None
    until: datetime | None

    def admits(self, run: Run) -> bool:
        in_time = run.time is None or (self.since or run.time) <= run.time < (
            self.until or datetime.max.replace(tzinfo=UTC)
        )
        return in_time and self.agent in (None, run.agent_name) and self.version in (None, run.agent_version)


@dataclass
class Sample:
    picks: list[Pick] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    keys: bytearray = field(default_factory=bytearray)
    """Eight bytes for each run that no later harvest needs to consider."""
    problems: list[InputError] = field(default_factory=list)


def moment(text: str | None) -> datetime | None:
    """A date, an ISO time, or an age such as `12h` or `7d`."""
    if text is None:
        return None
    if age := re.fullmatch(r"(\d+) ?([mhdw])", text.strip()):
        return datetime.now(UTC) - timedelta(**{UNITS[age[2]]: int(age[1])})
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"`{text}` is no time. Write 2027-01-31, 2027-01-31T09:00Z, or an age such as 12h or 7d."
        ) from None
    return time.replace(tzinfo=time.tzinfo or UTC)


@task
def sample(
    project: Project, paths: Sequence[str], only: Filter, contract: str | None, limit: int, again: bool
) -> Sample:
    if limit < 1:
        raise InputError("The limit must be 1 or more.")
    terms = contract_if_any(project, contract)
    checker = Checker(terms, lambda: project.redactor, quoting=False) if terms else None
    seen = set() if again else _seen(project)
    found, sampler = Sample(), Sampler(limit)
    for run in _runs(project, paths, only, found.problems):
        key = bytes.fromhex(
            digest([run.trace_id, run.query] if run.trace_id else [run.case_id, run.trial, run.messages])[:16]
        )
        if reason := "filtered" if not only.admits(run) else "seen" if key in seen else _unusable(run):
            found.dropped[reason] += 1
            continue
        found.keys += key
        pick = ranked(run, violated(checker.check(run), checker.contract) if checker else ())
        if pick.rank == SPREAD and is_small_talk(run):
            found.dropped["small_talk"] += 1
        else:
            sampler.offer(pick)
    if found.dropped.keys() == {"no_content"} and not found.keys:
        raise InputError(f"The {CONTENT_OFF}")
    found.picks = sampler.chosen(_known_questions(project))
    found.dropped += sampler.dropped
    return found


def violated(findings: list[Finding], contract: Contract) -> list[str]:
    """The clauses that failed and are not diagnostic, gravest first."""
    failed = [
        c for f, c in zip(findings, contract.clauses, strict=True) if f.status == "fail" and c.treatment != "diagnostic"
    ]
    return [clause.id for clause in sorted(failed, key=lambda clause: -TREATMENTS.index(clause.treatment))]


@task
def redact_sample(project: Project, picks: Sequence[Pick]) -> list[Entry]:
    """Redacted, and so the name model reads only what is kept."""
    entries = []
    for run, _, why, clause in picks:
        case = replace(runnable_case(run), origin="trace", reason=why, source_trace_id=run.trace_id, clause=clause)
        case.id, case.intent = input_id(case), case.intent or run.metadata.get("intent")
        entries.append(Entry(case=case, observed=observed(run)))
    return redact(project, entries)


@task
def store_batch(project: Project, found: Sample, rows: list[Entry]) -> HarvestResult:
    """The rows come first: if this is interrupted, runs may be offered twice, but none is lost."""
    key = candidate_rows.new_batch()
    if rows:
        candidate_rows.add_batch(project.work, key, rows, {"dropped": found.dropped})
    if found.keys:
        project.work.create(f"{SEEN}/{key.rpartition('/')[2].removesuffix('.parquet')}", bytes(found.keys))
    for folder in (candidate_rows.FOLDER, SEEN):
        candidate_rows.expire(project.work, project.settings.retention_days, folder)
    problems = [str(problem) for problem in found.problems[:MAX_PROBLEMS]]
    unreadable = sum(problem.line is not None for problem in found.problems)
    path = project.work.locate(key) if rows else None
    return HarvestResult(len(rows) + found.dropped.total(), len(rows), dict(found.dropped), path, unreadable, problems)


def _runs(project: Project, paths: Sequence[str], only: Filter, problems: list[InputError]) -> Iterator[Run]:
    if files := trace_paths(project, paths):
        yield from runs_in(project, files, problems.append)
        return
    from gatewright.traces.sources.app_insights_client import AppInsightsClient

    settings, now = project.settings.traces.app_insights, datetime.now(UTC)
    assert settings
    monitor, stitcher = AppInsightsClient(settings), Stitcher()
    lag, first = timedelta(seconds=settings.lag_seconds), now - timedelta(hours=settings.first_hours)
    last = [datetime.strptime(key.partition("/")[2][:15], "%Y%m%d-%H%M%S") for key in project.work.list(SEEN)[-1:]]
    start, end = (
        only.since or min([first, *(time.replace(tzinfo=UTC) - lag - LONGEST_HARVEST for time in last)]),
        now - lag,
    )
    for traces in monitor.traces(monitor.trace_ids(start, end), start, now):
        yield from stitcher.add([run for trace in traces for run in trace.runs])
    yield from stitcher.rest()


def _unusable(run: Run) -> str | None:
    """Such a run is not marked as seen: the rest of it may yet arrive."""
    return (
        "no_content" if not run.query and "end" not in run.missing else "incomplete" if "end" in run.missing else None
    )


def _seen(project: Project) -> set[bytes]:
    stored = (project.work.get(key) or b"" for key in project.work.list(SEEN))
    return {data[start : start + 8] for data in stored for start in range(0, len(data), 8)}


def _known_questions(project: Project) -> list[str]:
    latest = Versions(project.datasets, project.dataset_name).latest() if project.dataset_name else None
    return [question_of(case) for case in latest.cases] if latest else []
