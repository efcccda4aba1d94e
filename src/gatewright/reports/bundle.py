"""Views that leave the private store: the HTML reports, and the bundle that `--out` writes."""

import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from gatewright.decisions import archive as records
from gatewright.decisions.archive import Archive
from gatewright.decisions.record import Decision
from gatewright.project import Project
from gatewright.reports import junit, markdown
from gatewright.reports.case_order import case_kinds
from gatewright.runs import EvidenceByClause, Run, Trial
from gatewright.scoring.recordings import with_runs
from gatewright.store import Store
from gatewright.store.keys import watch_folders
from gatewright.store.parquet import to_parquet

MAX_LIVE, MAX_RECORDED = 300, 50
"""How many cases come with their conversations. Recorded ones need the name model, which is slow."""
SHARED = ("history", "messages", "missing", "route", "error", "state", "case")


def write_reports(project: Project, archive: Archive, decision: Decision, out: str | None, html: str | None) -> None:
    """Write the bundle to the folder `out`, and the page to the file `html`, where they are given."""
    trials = archive.trials(decision.shards)
    if html or any(trial.run or trial.evidence for trial in trials):
        trials = shareable(project, decision, trials, recorded=bool(html))
    if out:
        _write_bundle(Store(Path(out).absolute()), archive, decision, trials)
    if html:
        Store.write_file(html, _render(decision, trials).encode())


def decision_report(project: Project, reference: str | None) -> tuple[Decision, str]:
    decision, archive = Archive(project.work).find(reference)
    trials = archive.trials(decision.shards)
    return decision, _render(decision, shareable(project, decision, trials, recorded=archive.store is project.work))


def trend_report(project: Project, days: int) -> str:
    from gatewright.monitoring.scores import DAY, Scores
    from gatewright.reports import trend

    start = time.time() - days * DAY
    decisions = (decision for decision in Archive(project.work).all() if decision.time.timestamp() >= start)
    scores = (score for folder in watch_folders(project.work) for score in Scores(project.work, folder).since(start))
    return trend.render(decisions, scores, days)


def shareable(project: Project, decision: Decision, trials: Sequence[Trial], *, recorded: bool) -> list[Trial]:
    """The trials, those of the first cases with their runs redacted, and the rest with none."""
    order = list(case_kinds(decision, trials))
    live, read = set(islice(order, MAX_LIVE)), set(islice(order, MAX_RECORDED if recorded else 0))
    shown = [trial for trial in trials if trial.case_id in (live if trial.run else read if trial.source else ())]
    clean = dict(zip(map(id, shown), redacted(project, shown), strict=True))
    return [clean.get(id(trial)) or replace(trial, run=None, evidence=None) for trial in trials]


def redacted(project: Project, trials: Sequence[Trial]) -> list[Trial]:
    """A run that must be read from its file is production text, and needs the model. One that is stored needs rules."""
    whole = with_runs(trials, project)
    documents = [
        msgspec.to_builtins({name: getattr(t.run, name) for name in SHARED} | {"evidence": t.evidence}) for t in whole
    ]
    read = iter(project.redactor.redact_all([d for d, trial in zip(documents, trials, strict=True) if not trial.run]))
    clean = [
        project.redactor.redact_by_rule(d) if trial.run else next(read)
        for d, trial in zip(documents, trials, strict=True)
    ]
    return [_with(trial, document) for trial, document in zip(trials, clean, strict=True)]


def _with(trial: Trial, document: dict[str, Any]) -> Trial:
    return replace(
        trial,
        evidence=msgspec.convert(document.pop("evidence"), EvidenceByClause | None),
        run=msgspec.convert(document, Run),
    )


def _render(decision: Decision, trials: Sequence[Trial]) -> str:
    from gatewright.reports import html

    return html.render(decision, trials)


def _write_bundle(folder: Store, archive: Archive, decision: Decision, trials: Sequence[Trial]) -> None:
    """The shards keep their keys, and the record comes last."""
    rest = iter(trials)
    for key in decision.shards:
        stored = archive.trials([key])
        shard = list(islice(rest, len(stored)))
        folder.replace(key, (shard == stored and archive.store.get(key)) or to_parquet(shard, Trial))
    folder.replace("summary.md", markdown.render(decision).encode())
    folder.replace("junit.xml", junit.render(decision))
    folder.replace(records.BUNDLE_RECORD, records.encode(decision))
