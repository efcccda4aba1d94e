"""One pass of watch: score each new trace exactly once."""

import copy
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from gatewright.contracts import Checker
from gatewright.datasets import candidate_rows
from gatewright.datasets.queue import Entry
from gatewright.datasets.sampling import Sampler, ranked
from gatewright.errors import InputError
from gatewright.monitoring.files import Files
from gatewright.monitoring.incidents import Alert, Incidents
from gatewright.monitoring.insights import Insights
from gatewright.monitoring.scores import Rates, Score, Scores
from gatewright.monitoring.state import FileRange, Ledger, Waiting, WatchState
from gatewright.project import Project
from gatewright.runs import Run, Source, Trial, digest
from gatewright.store.parquet import to_parquet
from gatewright.tasks.judging import judges_for
from gatewright.tasks.sampling import redact_sample, violated
from gatewright.traces.assembly.stitcher import Stitcher, is_unanswered
from gatewright.traces.reader import Trace, TraceBatch, is_blind

MAX_TURNS = 200
PART_ROWS = 20_000
UNSAMPLED = {"unsampled": True}


class Totals:
    """What the passes of one flow run have scored."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.rates = Rates()
        self.outcomes: list[dict[str, Any]] = []
        self.alerts: list[Alert] = []
        self.problems: list[str] = []


class Pass:
    def __init__(
        self, project: Project, checker: Checker, source: Files | Insights, ledger: Ledger, now: float
    ) -> None:
        self.project, self.checker, self.source, self.ledger, self.now = project, checker, source, ledger, now
        self.settings = project.settings.watch
        self.before = ledger.latest()
        self.state: WatchState = copy.deepcopy(self.before)
        self.incidents = Incidents(self.state, self.settings, now)
        self._scores, self._stitcher = Scores(project.work, ledger.folder), Stitcher()
        self._judges = judges_for(project, checker, project.settings.concurrency)
        self._sampler = Sampler(self.settings.candidates)
        self._waiting: dict[str, Waiting] = {}
        self._places: dict[str | None, list[FileRange]] = {}
        self._met: set[str] = set()
        self._unwritten: list[Score] = []
        self._counts: Counter[str] = Counter()
        self._statuses: Counter[tuple[str, str]] = Counter()
        self._examples: dict[str, list[str]] = defaultdict(list)
        self._blocking = [clause.id for clause in checker.contract.clauses if clause.treatment == "block"]

    def run(self, totals: Totals) -> bool:
        """Adds to the totals. False if another pass came first, and nothing of this one counts."""
        for found in self.source.advance(self.state, self.now):
            totals.problems += [str(InputError(*problem)) for problem in found.problems]
            self._score(list(self._stitcher.add(self._ready(found))), totals)
        self._score(list(self._not_continued()), totals)
        self._expire(totals)
        self.state.waiting = self._waiting
        self._write_scores()
        rows = redact_sample(self.project, self._sampler.chosen([])) if self.settings.candidates else []
        if rows:
            self.ledger.stage(candidate_rows.new_batch(), to_parquet(rows, Entry))
        self._raise_alerts()
        totals.counts.update(self._counts, candidates=len(rows))
        totals.counts["waiting"] = len(self._waiting)
        return self.commit(totals)

    def commit(self, totals: Totals) -> bool:
        for number, alert in enumerate(self.incidents.alerts):
            alert.contract = self.checker.contract.id
            if self.settings.webhook:
                self.ledger.stage(
                    f"{self.ledger.folder}/alerts/{self.before.number:09}-{number:03}", msgspec.json.encode(alert)
                )
        totals.alerts += self.incidents.alerts
        return self.ledger.commit(self.before, self.state)

    def _ready(self, found: TraceBatch) -> list[Run]:
        """The runs that are whole or have waited long enough, and have no score yet."""
        traces = [
            trace for trace in found.traces if trace.has_root or self._has_waited(trace.id, self.source.places(trace))
        ]
        self._met.update(trace.id for trace in found.traces if trace.id in self.before.waiting)
        for run in found.recorded:
            run.trace_id = (
                run.trace_id
                or digest([run.case_id, run.trial, run.time, run.messages, run.source and run.source.line])[:32]
            )
        traces += [Trace(str(run.trace_id), [run], True, []) for run in found.recorded]
        traces = [trace for trace in traces if trace.runs]
        scored = self._scores.already([trace.id for trace in traces], [self._time(trace.runs[0]) for trace in traces])
        traces = [trace for trace, is_scored in zip(traces, scored, strict=True) if not is_scored]
        for trace in traces:
            if trace.runs[-1].conversation_id or is_unanswered(trace.runs[-1]):
                self._places[trace.id] = self.source.places(trace)
        runs = [run for trace in traces for run in trace.runs]
        self._recall(runs)
        return runs

    def _has_waited(self, trace_id: str, places: list[FileRange]) -> bool:
        since = self.before.waiting[trace_id].since if trace_id in self.before.waiting else self.now
        if self.now - since < 60 * self.settings.wait_minutes:
            self._waiting[trace_id] = Waiting(since, places)
        return trace_id not in self._waiting

    def _not_continued(self) -> Iterator[Run]:
        """Runs that end on a request for tools. The trace that goes on from one may be yet to come."""
        return (run for run in self._stitcher.rest() if self._has_waited(str(run.trace_id), self._places[run.trace_id]))

    def _expire(self, totals: Totals) -> None:
        """A waiting trace whose file is gone can only be reported."""
        for trace_id in self.before.waiting.keys() - self._met:
            if self._has_waited(trace_id, self.before.waiting[trace_id].places):
                self._score([Run(trace_id=trace_id, missing=["query", "reply", "calls", "end"])], totals)

    def _recall(self, runs: list[Run]) -> None:
        """Read again the earlier turns of conversations that go on, so that clauses can look back over them."""
        lacking = [run for run in runs if run.conversation_id and all(m.role == "system" for m in run.history)]
        lacking = [run for run in lacking if not self._stitcher.knows(run.conversation_id)]
        by_hash = {self._conversation(run) or "": run for run in lacking}
        turns = self._scores.earlier_turns(set(by_hash), [self._time(run) for run in lacking])
        wanted = {
            trace_id: places for earlier in turns.values() for trace_id, places in list(earlier.items())[-MAX_TURNS:]
        }
        fetched = self.source.fetch(wanted, self.now) if wanted else []
        self._stitcher.remember([run for trace in fetched for run in trace.runs])
        gone = {trace_id for earlier in turns.values() for trace_id in earlier} - {trace.id for trace in fetched}
        for run in lacking if gone else ():
            run.missing += ["history"] * (not gone.isdisjoint(turns.get(self._conversation(run) or "", ())))

    def _score(self, runs: list[Run], totals: Totals) -> None:
        contract = self.checker.contract
        for run, evidence in zip(runs, self._judge(runs), strict=True):
            findings = self.checker.check(run, None, evidence)
            score = Score(trace_id=str(run.trace_id), time=self._time(run), agent_version=run.agent_version)
            score.intent, score.errored = run.metadata.get("intent") or run.route, run.error is not None
            score.incomplete = "end" in run.missing or is_unanswered(run)
            score.statuses = {finding.clause: finding.status for finding in findings}
            score.findings = [
                finding for finding in findings if finding.message or finding.outcome or finding.score is not None
            ]
            score.conversation, score.places = self._conversation(run), self._places.pop(run.trace_id, [])
            self._unwritten.append(score)
            self._statuses.update(score.statuses.items())
            self._counts["scored"] += 1
            self._counts["incomplete"] += score.incomplete
            self._counts["blind"] += score.incomplete or is_blind(run)
            totals.rates.add(score)
            if score.findings:
                totals.outcomes += [finding.outcome for finding in findings if finding.outcome]
                self._failed(run, violated(findings, contract))
        if len(self._unwritten) >= PART_ROWS:
            self._write_scores()

    def _failed(self, run: Run, clauses: Sequence[str]) -> None:
        blocking = [clause for clause in clauses if clause in self._blocking]
        self._counts["violations"] += bool(blocking)
        for clause in blocking:
            self._examples[clause] = [*self._examples[clause], str(run.trace_id)][:3]
        if clauses and run.query:
            self._sampler.offer(ranked(run, clauses))

    def _judge(self, runs: list[Run]) -> Iterable[dict[str, Any] | None]:
        """The sample depends only on the trace's id, so it is the same whoever reads it."""
        if self._judges is None:
            return [None] * len(runs)
        share = self.settings.judge_share * 2**32
        sampled = [n for n, run in enumerate(runs) if zlib.crc32(digest(run.trace_id).encode()) < share]
        sampled = sampled[: self.settings.judge_budget - self._counts["judged"]]
        trials = {n: Trial(side="candidate", case_id="", run=runs[n], source=Source("traces")) for n in sampled}
        if trials:
            self._judges.gather([(trial, None) for trial in trials.values()])
        self._counts["judged"] += len(trials)
        unsampled = {clause.id: UNSAMPLED for clause in self.checker.judged}
        return [trials[n].evidence if n in trials else unsampled for n in range(len(runs))]

    def _write_scores(self) -> None:
        for key, data in self._scores.parts(self._unwritten):
            self.ledger.stage(key, data)
            if self.settings.write_back:
                self.ledger.stage(
                    f"{self.ledger.folder}/unsent/{key.rpartition('/')[2].removesuffix('.parquet')}", key.encode()
                )
        self._unwritten = []

    def _raise_alerts(self) -> None:
        contract, tally, runs = self.checker.contract, self._statuses, self._counts["scored"]
        watched = [clause.id for clause in contract.clauses if clause.treatment != "diagnostic"]
        failed = {clause: tally[clause, "fail"] + tally[clause, "unknown"] for clause in watched}
        self.incidents.source(None)
        self.incidents.traffic(runs, self._counts["blind"], {c: (tally[c, "pass"] + n, n) for c, n in failed.items()})
        for clause in self._blocking:
            self.incidents.violations(clause, self._examples[clause], tally[clause, "fail"], runs)
        for clause in watched:
            if f"violation {clause}" not in self.state.incidents:
                self.incidents.drops(clause, contract.tolerance)

    def _time(self, run: Run) -> float:
        return run.time.timestamp() if run.time else self.now

    def _conversation(self, run: Run) -> str | None:
        return run.conversation_id and self.project.redactor.keyed_hash(run.conversation_id)
