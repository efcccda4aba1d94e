"""Self-contained pages. They load nothing, and run no script but their own."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2
import msgspec
from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from gatewright.decisions.record import Decision, SideSummary
from gatewright.judges.calibration import wilson
from gatewright.reports import wording
from gatewright.reports.case_order import KINDS, case_kinds
from gatewright.runs import Finding, Message, Trial
from gatewright.runs.status import NOT_PASSED, CaseStatus

PAGES = Path(__file__).with_name("pages")
MAX_QUERY = 90
"""How many characters of its query a case shows in the list."""


class TrialView(Struct, omit_defaults=True):
    """One trial, as the page's script reads it."""

    label: str
    outcome: CaseStatus
    tools: list[str]
    findings: list[Finding]
    error: str | None = None
    messages: list[Message] | None = None
    reasons: dict[str, dict[str, str] | None] | None = None
    """The judge's reason for each of its scores, by clause id."""


class CaseView(Struct, omit_defaults=True):
    """One case with each side's trials, as the page's script reads it."""

    id: str
    kind: str
    must_pass: bool
    about: str
    """The case's intent, and the start of its query."""
    clauses: list[str]
    """The ids of the clauses that the candidate did not pass."""
    candidate: list[TrialView] = []
    baseline: list[TrialView] = []


def render_page(template: str, folders: Iterable[Path] = (), **values: object) -> str:
    """Fill in a template, which is sought among the reports' own pages and then in `folders`."""
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader([PAGES, *folders]), autoescape=True, trim_blocks=True)
    return pages.get_template(template).render(nonce=secrets.token_hex(16), **values)


def render(decision: Decision, trials: Sequence[Trial]) -> str:
    """Make a decision's page. Whatever runs the trials hold are shown, so they must be safe to share."""
    cases_json = msgspec.json.encode(_case_views(decision, trials)).decode()
    return render_page(
        "decision.html",
        decision=decision,
        wording=wording,
        kinds=KINDS,
        cases=Markup(cases_json.replace("<", "\\u003c")),  # No text can then close the script element that holds it.
        intervals={name: _pass_rate_interval(side) for name, side in wording.sides(decision).items()},
    )


def _pass_rate_interval(side: SideSummary) -> tuple[float, float]:
    cases = sum(side.cases.values())
    return wilson(side.pass_rate * cases, cases)


def _case_views(decision: Decision, trials: Sequence[Trial]) -> list[CaseView]:
    by_case = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: (trial.trial, not trial.retried)):
        by_case[trial.case_id].append(trial)
    return [_case_view(decision, kind, by_case[case_id]) for case_id, kind in case_kinds(decision, trials).items()]


def _case_view(decision: Decision, kind: str, trials: list[Trial]) -> CaseView:
    first = trials[0]
    query = next((trial.run.query for trial in trials if trial.run), None) or ""
    candidate = [trial for trial in trials if trial.side == "candidate"]
    not_passed = (finding.clause for trial in candidate for finding in trial.findings if finding.status in NOT_PASSED)
    return CaseView(
        id=first.case_id,
        kind=kind,
        must_pass=first.must_pass,
        about=" · ".join(part for part in (first.intent, query[:MAX_QUERY]) if part),
        clauses=list(dict.fromkeys(not_passed)),
        candidate=[_trial_view(decision, trial) for trial in candidate],
        baseline=[_trial_view(decision, trial) for trial in trials if trial.side == "baseline"],
    )


def _trial_view(decision: Decision, trial: Trial) -> TrialView:
    view = TrialView(
        label=_trial_label(trial),
        outcome=trial.status(decision.clauses),
        tools=trial.tools,
        findings=[replace(finding, outcome=None) for finding in trial.findings if finding.message or finding.parts],
        error=trial.error,
    )
    if trial.run:
        view.messages = [*trial.run.history, *trial.run.messages]
    if trial.evidence:
        view.reasons = {clause_id: evidence.reasons or None for clause_id, evidence in trial.evidence.items()}
    return view


def _trial_label(trial: Trial) -> str:
    label = f"Rerun {trial.rerun}" if trial.rerun else f"Trial {trial.trial}"
    if trial.sweep:
        label += ", second sweep"
    if trial.retried:
        label += ", retried"
    return label
