"""Views that leave the private store: the HTML reports, and the bundle that `--out` writes."""

import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gatewright.decisions.archive import BUNDLE_RECORD, Archive, encode_decision
from gatewright.decisions.record import Decision
from gatewright.project import Project
from gatewright.reports import junit, markdown
from gatewright.reports.case_order import case_kinds
from gatewright.runs import EvidenceByClause, JsonObject, Run, Trial
from gatewright.scoring.recordings import with_runs
from gatewright.store import Store
from gatewright.store.keys import watch_folders
from gatewright.store.parquet import to_parquet

MAX_LIVE = 300
"""How many live cases come with their conversations."""
MAX_RECORDED = 50
"""How many recorded cases come with their conversations. They need the name model, which is slow."""
SHARED_FIELDS = ("history", "messages", "missing", "route", "error", "state", "case")
"""The fields of a run that may leave the store once they are redacted."""


def write_reports(project: Project, archive: Archive, decision: Decision, out: str | None, html: str | None) -> None:
    """Write the bundle to the folder `out`, and the page to the file `html`, where they are given."""
    trials = archive.trials(decision.shards)
    if html or any(trial.run or trial.evidence for trial in trials):
        trials = _shareable_trials(project, decision, trials, with_recorded=bool(html))
    if out:
        _write_bundle(Store(Path(out).absolute()), archive, decision, trials)
    if html:
        Store.write_file(html, _render_html(decision, trials).encode())


def decision_report(project: Project, reference: str | None) -> tuple[Decision, str]:
    """Find a decision, and return it with its HTML page."""
    decision, archive = Archive(project.work).find(reference)
    is_own = archive.store is project.work  # A bundle may come from a machine whose recorded files are not here.
    trials = _shareable_trials(project, decision, archive.trials(decision.shards), with_recorded=is_own)
    return decision, _render_html(decision, trials)


def trend_report(project: Project, days: int) -> str:
    """Return the HTML page that charts the decisions and live scores of the last days."""
    from gatewright.monitoring.scores import DAY, Scores
    from gatewright.reports import trend

    start = time.time() - days * DAY
    decisions = (decision for decision in Archive(project.work).all() if decision.time.timestamp() >= start)
    scores = (score for folder in watch_folders(project.work) for score in Scores(project.work, folder).since(start))
    return trend.render(decisions, scores, days)


def redacted_trials(project: Project, trials: Sequence[Trial]) -> list[Trial]:
    """Return the trials with their runs and evidence redacted.

    A run that must be read from its file is production text, and needs the name model. A stored one needs only rules.
    """
    documents = [_shared_document(trial) for trial in with_runs(trials, project)]
    pairs = list(zip(trials, documents, strict=True))
    by_model = iter(project.redactor.redact_all([document for trial, document in pairs if not trial.run]))
    return [
        _with_document(trial, project.redactor.redact_by_rule(document) if trial.run else next(by_model))
        for trial, document in pairs
    ]


def _shareable_trials(
    project: Project, decision: Decision, trials: Sequence[Trial], *, with_recorded: bool
) -> list[Trial]:
    """Return every trial. Those of the cases to read first have their runs, redacted, and the rest have none."""
    case_ids = list(case_kinds(decision, trials))
    live_cases = set(case_ids[:MAX_LIVE])
    recorded_cases = set(case_ids[:MAX_RECORDED]) if with_recorded else set()

    def is_shown(trial: Trial) -> bool:
        if trial.run:
            return trial.case_id in live_cases
        return trial.source is not None and trial.case_id in recorded_cases

    redacted = iter(redacted_trials(project, [trial for trial in trials if is_shown(trial)]))
    return [next(redacted) if is_shown(trial) else replace(trial, run=None, evidence=None) for trial in trials]


def _shared_document(trial: Trial) -> JsonObject:
    """Put what may be shared of a trial's run, and the trial's evidence, into one document for the redactor."""
    fields = {name: getattr(trial.run, name) for name in SHARED_FIELDS}
    document: JsonObject = msgspec.to_builtins(fields | {"evidence": trial.evidence})
    return document


def _with_document(trial: Trial, document: JsonObject) -> Trial:
    """Give a trial the run and the evidence that a redacted document holds."""
    evidence = msgspec.convert(document.pop("evidence"), EvidenceByClause | None)
    return replace(trial, evidence=evidence, run=msgspec.convert(document, Run))


def _render_html(decision: Decision, trials: Sequence[Trial]) -> str:
    from gatewright.reports import html  # Most gates write no page, and so need not import Jinja.

    return html.render(decision, trials)


def _write_bundle(folder: Store, archive: Archive, decision: Decision, trials: Sequence[Trial]) -> None:
    """Write the shareable trials under their shards' keys, then the summaries, and last the record."""
    remaining = iter(trials)
    for key in decision.shards:
        stored = archive.trials([key])
        shard = list(islice(remaining, len(stored)))
        unchanged_file = archive.store.get(key) if shard == stored else None
        folder.replace(key, unchanged_file or to_parquet(shard, Trial))
    folder.replace("summary.md", markdown.render(decision).encode())
    folder.replace("junit.xml", junit.render(decision))
    folder.replace(BUNDLE_RECORD, encode_decision(decision))
