"""Scores the live traffic that is new, each run exactly once, in as many passes as the backlog takes."""

import copy
import re
import time
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice

import msgspec

from gatewright.contracts import Contract
from gatewright.contracts.near_misses import ADVICE, NearMiss, near_misses_of
from gatewright.curation.harvest import redacted_rows
from gatewright.curation.sampler import Sampler, ranked
from gatewright.datasets import candidate_rows
from gatewright.datasets.queue import Entry
from gatewright.errors import WITHHELD, InputError, SetupError, UserCodeError, located, quoted, shareable_message
from gatewright.monitoring.incidents import Alert, Incidents
from gatewright.monitoring.results import StatusCounts, WatchResult
from gatewright.monitoring.scores import Score, Scores
from gatewright.monitoring.state import Ledger
from gatewright.monitoring.trace_buffer import ReadyRun, TraceBuffer
from gatewright.outcomes.metrics import outcome_metrics
from gatewright.project import Project
from gatewright.runs import Evidence, EvidenceByClause, Finding, Run, digest, paired
from gatewright.runs.json_values import as_text
from gatewright.runs.outcome import OutcomeRecord
from gatewright.scoring.judges import Subject
from gatewright.scoring.scorer import Scorer
from gatewright.store import keys
from gatewright.store.parquet import to_parquet
from gatewright.traces.assembly.stitcher import is_unanswered
from gatewright.traces.reader import is_blind
from gatewright.traces.sources.base import TraceSource

MAX_PROBLEMS = 20
MAX_EXAMPLES = 3
SCORES_PER_FILE = 20_000
MACHINE_ID = re.compile(r"(?:[a-z]{1,10}[-_])?[0-9a-f-]+", re.IGNORECASE)


@dataclass
class Tally:
    """What one pass has scored, or several together."""

    counts: Counter[str] = field(default_factory=Counter)
    statuses: StatusCounts = field(default_factory=StatusCounts)
    outcomes: list[OutcomeRecord] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    near_misses: set[tuple[str, NearMiss]] = field(default_factory=set)
    """Each name in a prohibition that nearly matches a called tool, with its clause's id."""
    called_tools: set[str] = field(default_factory=set)
    waiting: int = 0

    def add(self, later: "Tally") -> None:
        self.counts.update(later.counts)
        self.statuses.update(later.statuses)
        self.outcomes += later.outcomes
        self.alerts += later.alerts
        self.problems += later.problems
        self.near_misses |= later.near_misses
        self.called_tools |= later.called_tools
        self.waiting = later.waiting

    def result(self, failure: str | None) -> WatchResult:
        return WatchResult(
            scored=self.counts["scored"],
            violations=self.counts["violations"],
            candidates=self.counts["candidates"],
            incomplete=self.counts["incomplete"],
            waiting=self.waiting,
            judged=self.counts["judged"],
            rates=self.statuses.rates(),
            outcomes=outcome_metrics(self.outcomes),
            alerts=self.alerts,
            problems=[*self._near_miss_problems(), *self.problems][:MAX_PROBLEMS],
            failure=failure,
        )

    def _near_miss_problems(self) -> list[str]:
        return [
            f"{clause_id}: `{miss.written}` matches no call, but the agent called {quoted(miss.called)}. {ADVICE}"
            for clause_id, miss in sorted(self.near_misses)
            if not miss.is_ruled_out_by(self.called_tools)
        ]


def catch_up(project: Project, contract: Contract, source: TraceSource, now: float | None) -> WatchResult:
    """Run passes until nothing new is left. A pass that loses a race with another process is made again."""
    scorer, ledger = Scorer(project, contract), Ledger(project.work, keys.watch_folder(contract.id))
    scorer.require_judge()
    total = Tally()
    while True:
        moment, failure = time.time() if now is None else now, None
        try:
            tally = WatchPass(project, scorer, source, ledger, moment).score_new()
        except (InputError, SetupError, UserCodeError, OSError) as error:
            ledger.discard()
            tally, failure = WatchPass(project, scorer, source, ledger, moment).report_failure(error), str(error)
        if tally:
            total.add(tally)
            if failure or not source.has_backlog:
                return total.result(failure)


class WatchPass:
    """One step from a stored state to the next. Its methods return None if another process took that step first."""

    def __init__(self, project: Project, scorer: Scorer, source: TraceSource, ledger: Ledger, now: float) -> None:
        self._project, self._scorer, self._source, self._ledger, self._now = project, scorer, source, ledger, now
        self._settings = project.settings.watch
        self._before = ledger.latest()
        self._state = copy.deepcopy(self._before)
        self._incidents = Incidents(self._state, self._settings, now)
        self._scores = Scores(project.work, ledger.folder)
        self._buffer = TraceBuffer(project, source, self._scores, self._before.waiting, now)
        self._sampler = Sampler(self._settings.candidates)
        self._tally = Tally()
        self._unstaged: list[Score] = []
        self._unread: set[str] = set()
        self._violating_traces: dict[str, list[str]] = defaultdict(list)
        self._blocking = [clause.id for clause in scorer.contract.clauses if clause.treatment == "block"]

    def score_new(self) -> Tally | None:
        for batch in self._source.read_new(self._state, self._now):
            self._tally.problems += [located(*problem) for problem in batch.problems]
            self._score(self._buffer.add(batch.traces))
        self._score(self._buffer.finish())
        self._state.waiting = self._buffer.waiting
        if self._unread:
            names = quoted(", ".join(sorted(self._unread)[:MAX_EXAMPLES]))
            self._tally.problems.append(f"The calls of some runs could not be checked. Not understood: {names}.")
        self._stage_scores()
        self._stage_candidate_rows()
        self._raise_alerts()
        return self._commit()

    def report_failure(self, error: Exception) -> Tally | None:
        """Raise the alert that traces cannot be read. No mark is moved."""
        self._incidents.source(shareable_message(error))
        return self._commit()

    def _score(self, ready: list[ReadyRun]) -> None:
        runs = [item.run for item in ready]
        on_claims = self._settle_claims(runs)  # These come first, since they are unknown if the budget runs out.
        for item, settled, judged in zip(ready, on_claims, self._ask_judges(runs), strict=True):
            findings = self._scorer.check(item.run, None, judged | settled if settled else judged)
            score = self._score_of(item, findings)
            self._unstaged.append(score)
            self._count(item.run, score)
            self._note_near_misses(item.run, findings)
            if score.findings:
                self._note_failures(item.run, findings)
        if len(self._unstaged) >= SCORES_PER_FILE:
            self._stage_scores()

    def _score_of(self, item: ReadyRun, findings: list[Finding]) -> Score:
        run = item.run
        intent = run.metadata.get("intent") or run.route
        return Score(
            trace_id=str(run.trace_id),
            run_key=None if item.key == run.trace_id else item.key,
            time=self._buffer.time_of(run),
            agent_version=run.agent_version,
            intent=as_text(intent) if intent else None,
            errored=run.error is not None,
            incomplete="end" in run.missing or is_unanswered(run) or bool(run.unread),
            statuses={finding.clause: finding.status for finding in findings},
            findings=[
                finding for finding in findings if finding.message or finding.outcome or finding.score is not None
            ],
            conversation=self._buffer.conversation_of(run),
            places=item.places,
        )

    def _count(self, run: Run, score: Score) -> None:
        counts = self._tally.counts
        counts["scored"] += 1
        counts["incomplete"] += score.incomplete
        counts["blind"] += score.incomplete or is_blind(run)
        self._tally.statuses.add(score)
        self._unread.update(run.unread)
        self._tally.outcomes += [finding.outcome for finding in score.findings if finding.outcome]

    def _note_near_misses(self, run: Run, findings: list[Finding]) -> None:
        self._tally.called_tools.update([call.name for message in run.messages for call in message.calls])
        for clause, finding in paired(self._scorer.contract.clauses, findings):
            if finding.parts and finding.can_decide(clause):
                self._tally.near_misses.update((clause.id, miss) for miss in near_misses_of(finding))

    def _note_failures(self, run: Run, findings: list[Finding]) -> None:
        violated = self._scorer.violated(findings)
        if blocking := [clause_id for clause_id in violated if clause_id in self._blocking]:
            self._tally.counts["violations"] += 1
        for clause_id in blocking:
            if len(self._violating_traces[clause_id]) < MAX_EXAMPLES:
                self._violating_traces[clause_id].append(_shown_id(str(run.trace_id)))
        if violated and run.query:
            self._sampler.offer(ranked(run, violated))

    def _settle_claims(self, runs: list[Run]) -> list[EvidenceByClause | None]:
        """Ask the judge about every run that has an unsettled claim, as far as the budget goes."""
        evidence: list[EvidenceByClause | None] = [None] * len(runs)
        if not self._scorer.settles_claims:
            return evidence
        checker = self._scorer.checker
        unsettled = (index for index, run in enumerate(runs) if checker.unsettled_claims(run, None, None))
        chosen = list(islice(unsettled, self._budget_left))
        answers = self._scorer.settle_claims([Subject(runs[index]) for index in chosen])
        for index, answer in zip(chosen, answers, strict=True):
            evidence[index] = answer
        self._tally.counts["judged"] += len(chosen)
        return evidence

    @property
    def _budget_left(self) -> int:
        return self._settings.judge_budget - self._tally.counts["judged"]

    def _ask_judges(self, runs: list[Run]) -> list[EvidenceByClause]:
        """Judge a sample of the runs. It depends only on their trace ids, so it is the same whoever reads them."""
        unsampled = {clause.id: Evidence(unsampled=True) for clause in self._scorer.checker.judged}
        evidence = [unsampled for _ in runs]
        if not unsampled:
            return evidence
        share = self._settings.judge_share * 2**32
        in_share = [index for index, run in enumerate(runs) if zlib.crc32(digest(run.trace_id).encode()) < share]
        sampled = in_share[: self._budget_left]
        if sampled:
            for index, answers in zip(
                sampled, self._scorer.ask_judges([Subject(runs[index]) for index in sampled]), strict=True
            ):
                evidence[index] = answers or {}
        self._tally.counts["judged"] += len(sampled)
        return evidence

    def _stage_scores(self) -> None:
        for key, data in self._scores.as_files(self._unstaged):
            self._ledger.stage(key, data)
            if self._settings.write_back:
                name = key.rpartition("/")[2].removesuffix(".parquet")
                self._ledger.stage(f"{self._ledger.folder}/unsent/{name}", key.encode())
        self._unstaged = []

    def _stage_candidate_rows(self) -> None:
        if self._settings.candidates and (picks := self._sampler.chosen([])):
            rows = redacted_rows(self._project, picks)
            self._ledger.stage(candidate_rows.batch_key(keys.new_id()), to_parquet(rows, Entry))
            self._tally.counts["candidates"] = len(rows)

    def _raise_alerts(self) -> None:
        contract, runs = self._scorer.contract, self._tally.counts["scored"]
        passed, failed, unknown = Counter[str](), Counter[str](), Counter[str]()
        for rate in self._tally.statuses.rates():
            passed[rate.clause] += rate.passed
            failed[rate.clause] += rate.failed
            unknown[rate.clause] += rate.unknown
        not_passed = failed + unknown
        watched = [clause.id for clause in contract.clauses if clause.treatment != "diagnostic"]
        counts = {
            clause_id: (passed[clause_id] + not_passed[clause_id], not_passed[clause_id]) for clause_id in watched
        }
        self._incidents.source(None)
        self._incidents.traffic(runs, self._tally.counts["blind"], counts)
        for clause_id in self._blocking:
            self._incidents.violations(clause_id, self._violating_traces[clause_id], failed[clause_id], runs)
        for clause_id in watched:
            if f"violation {clause_id}" not in self._state.incidents:
                self._incidents.drops(clause_id, contract.tolerance)

    def _commit(self) -> Tally | None:
        for number, alert in enumerate(self._incidents.alerts):
            alert.contract = self._scorer.contract.id
            if self._settings.webhook:
                key = f"{self._ledger.folder}/alerts/{self._before.number:09}-{number:03}"
                self._ledger.stage(key, msgspec.json.encode(alert))
        self._tally.alerts, self._tally.waiting = self._incidents.alerts, len(self._state.waiting)
        return self._tally if self._ledger.commit(self._before, self._state) else None


def _shown_id(trace_id: str) -> str:
    """Withhold an id from an alert unless a machine made it, because a recorded run's may be any text."""
    return trace_id if MACHINE_ID.fullmatch(trace_id) else WITHHELD
