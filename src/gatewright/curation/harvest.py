"""Chooses the production runs that are worth keeping, and stores them as redacted candidate rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from gatewright.contracts import Contract
from gatewright.curation.redaction import redact_entries
from gatewright.curation.results import HarvestResult
from gatewright.curation.sampler import SPREAD, Pick, Sampler, is_small_talk, ranked
from gatewright.datasets import Versions, candidate_rows
from gatewright.datasets.duplicates import question_of
from gatewright.datasets.queue import Entry
from gatewright.errors import InputError
from gatewright.project import Project
from gatewright.runs import Run, digest, input_id
from gatewright.runs.json_values import as_text
from gatewright.runs.replay import observed, runnable_case
from gatewright.scoring.scorer import Scorer
from gatewright.store import Store, keys
from gatewright.traces.reader import BlindRuns
from gatewright.traces.sources.base import TraceSource

LONGEST_HARVEST = timedelta(hours=1)
"""A harvest stores its mark when it ends, and had stopped reading up to this long before."""
MAX_PROBLEMS = 20
KEY_BYTES = 8
AGE_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True)
class RunFilter:
    """Which runs a harvest considers."""

    agent: str | None
    version: str | None
    since: datetime | None
    until: datetime | None
    again: bool
    """Runs that an earlier harvest saw are considered too."""

    def admits(self, run: Run) -> bool:
        if run.time and ((self.since and run.time < self.since) or (self.until and run.time >= self.until)):
            return False
        return self.agent in (None, run.agent_name) and self.version in (None, run.agent_version)


@dataclass
class HarvestSample:
    """The runs that one harvest picked, which are not yet redacted, and an account of the rest."""

    id: str = field(default_factory=keys.new_id)
    picks: list[Pick] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    seen_keys: bytearray = field(default_factory=bytearray)
    """The keys of the runs that no later harvest needs to consider, one after another."""
    problems: list[InputError] = field(default_factory=list)

    @property
    def runs_read(self) -> int:
        return len(self.picks) + self.dropped.total()

    @property
    def first_problems(self) -> list[str]:
        return [str(problem) for problem in self.problems[:MAX_PROBLEMS]]


def parse_time(text: str | None) -> datetime | None:
    """Read a date, an ISO time, or an age such as `12h` or `7d`."""
    if text is None:
        return None
    if age := re.fullmatch(r"(\d+) ?([mhdw])", text.strip()):
        return datetime.now(UTC) - timedelta(**{AGE_UNITS[age[2]]: int(age[1])})
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"`{text}` is no time. Write 2027-01-31, 2027-01-31T09:00Z, or an age such as 12h or 7d."
        ) from None
    return time.replace(tzinfo=time.tzinfo or UTC)


def take_sample(
    project: Project, source: TraceSource, wanted: RunFilter, contract: Contract | None, limit: int
) -> HarvestSample:
    if limit < 1:
        raise InputError("The limit must be 1 or more.")
    scorer = Scorer(project, contract, quoting=False) if contract else None
    seen = set() if wanted.again else _seen_keys(project.work)
    sample, sampler = HarvestSample(), Sampler(limit)
    blind = BlindRuns()
    for run in source.read_all(sample.problems.append, since=wanted.since, last_read=_last_read(project.work)):
        key = _key_of(run)
        if reason := _why_left_for_later(run, wanted, key in seen):
            sample.dropped[reason] += 1
            if reason == "no_content":
                blind.add(run)
            continue
        sample.seen_keys += key
        pick = ranked(run, scorer.violated(scorer.check(run)) if scorer else ())
        if pick.rank == SPREAD and is_small_talk(run):
            sample.dropped["small_talk"] += 1
        else:
            sampler.offer(pick)
    if sample.dropped.keys() == {"no_content"} and not sample.seen_keys:
        raise blind.problems()[0]
    sample.picks = sampler.chosen(_known_questions(project))
    sample.dropped += sampler.dropped
    return sample


def redacted_rows(project: Project, picks: Sequence[Pick]) -> list[Entry]:
    """Make a candidate row of each pick. Redaction comes this late so that the name model reads only what is kept."""
    entries = []
    for run, _, why, clause in picks:
        case = replace(runnable_case(run), origin="trace", reason=why, source_trace_id=run.trace_id, clause=clause)
        case.id = input_id(case)
        if intent := case.intent or run.metadata.get("intent"):
            case.intent = as_text(intent)
        entries.append(Entry(case=case, observed=observed(run)))
    return redact_entries(project, entries)


def store_sample(project: Project, sample: HarvestSample, rows: list[Entry]) -> HarvestResult:
    """Store the rows before marking their runs as seen, so that a crash may repeat runs but loses none."""
    key = candidate_rows.batch_key(sample.id)
    if rows:
        candidate_rows.add_batch(project.work, key, rows, {"dropped": sample.dropped})
    if sample.seen_keys:
        project.work.create(f"{keys.HARVESTED}/{sample.id}", bytes(sample.seen_keys))
    for folder in (keys.CANDIDATE_ROWS, keys.HARVESTED):
        keys.expire(project.work, folder, project.settings.retention_days)
    return HarvestResult(
        read=sample.runs_read,
        kept=len(rows),
        dropped=dict(sample.dropped),
        path=project.work.locate(key) if rows else None,
        unreadable=sum(problem.line is not None for problem in sample.problems),
        problems=sample.first_problems,
    )


def _key_of(run: Run) -> bytes:
    identity = [run.trace_id, run.query] if run.trace_id else [run.case_id, run.trial, run.messages]
    return bytes.fromhex(digest(identity))[:KEY_BYTES]


def _why_left_for_later(run: Run, wanted: RunFilter, is_seen: bool) -> str | None:
    """Say why a run is neither considered nor marked as seen. The rest of an incomplete one may yet arrive."""
    if not wanted.admits(run):
        return "filtered"
    if is_seen:
        return "seen"
    if "end" in run.missing:
        return "incomplete"
    return None if run.query else "no_content"


def _seen_keys(work: Store) -> set[bytes]:
    stored = (work.get(key) or b"" for key in work.list(keys.HARVESTED))
    return {data[start : start + KEY_BYTES] for data in stored for start in range(0, len(data), KEY_BYTES)}


def _last_read(work: Store) -> datetime | None:
    latest = max(filter(None, map(keys.time_of, work.list(keys.HARVESTED))), default=None)
    return latest and latest - LONGEST_HARVEST


def _known_questions(project: Project) -> list[str]:
    latest = Versions(project.datasets, project.dataset_name).latest() if project.dataset_name else None
    return [question_of(case) for case in latest.cases] if latest else []
