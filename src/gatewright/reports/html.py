"""Self-contained pages. They load nothing, and run no script but their own."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from gatewright.decisions.record import Decision
from gatewright.judges.calibration import wilson
from gatewright.reports import wording
from gatewright.reports.case_order import KINDS, case_kinds
from gatewright.runs import Trial
from gatewright.runs.status import NOT_PASSED

PAGES = Path(__file__).with_name("pages")


def render_page(template: str, folders: Iterable[Path] = (), **values: Any) -> str:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader([PAGES, *folders]), autoescape=True, trim_blocks=True)
    return pages.get_template(template).render(nonce=secrets.token_hex(16), **values)


def render(decision: Decision, trials: Sequence[Trial]) -> str:
    """Whatever runs the trials hold are shown, so they must be safe to share."""
    data = msgspec.json.encode(_cases(decision, trials)).decode().replace("<", "\\u003c")
    sizes = {name: (side.pass_rate, sum(side.cases.values())) for name, side in wording.sides(decision).items()}
    intervals = {name: wilson(rate * cases, cases) for name, (rate, cases) in sizes.items()}
    return render_page(
        "decision.html", d=decision, wording=wording, kinds=KINDS, cases=Markup(data), intervals=intervals
    )


def _cases(decision: Decision, trials: Sequence[Trial]) -> list[dict[str, Any]]:
    by_case = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: (trial.trial, not trial.retried)):
        by_case[trial.case_id].append(trial)
    return [_case(decision, case, kind, by_case[case]) for case, kind in case_kinds(decision, trials).items()]


def _case(decision: Decision, case_id: str, kind: str, trials: list[Trial]) -> dict[str, Any]:
    query = next((trial.run.query for trial in trials if trial.run), None)
    failing = (f.clause for t in trials if t.side == "candidate" for f in t.findings if f.status in NOT_PASSED)
    view: dict[str, Any] = {"id": case_id, "kind": kind, "must_pass": trials[0].must_pass}
    view |= {
        "about": " · ".join(filter(None, (trials[0].intent, query and query[:90]))),
        "clauses": list(dict.fromkeys(failing)),
    }
    for trial in trials:
        view.setdefault(trial.side, []).append(_trial(decision, trial))
    return view


def _trial(decision: Decision, trial: Trial) -> dict[str, Any]:
    label = f"Rerun {trial.rerun}" if trial.rerun else f"Trial {trial.trial}"
    view = {
        "label": label + ", second sweep" * trial.sweep + ", retried" * trial.retried,
        "outcome": trial.status(decision.clauses),
        "tools": trial.tools,
        "findings": [msgspec.structs.replace(f, outcome=None) for f in trial.findings if f.message or f.parts],
        "error": trial.error,
        "messages": trial.run and [*trial.run.history, *trial.run.messages],
        "reasons": {clause: seen.reasons or None for clause, seen in trial.evidence.items()}
        if trial.evidence
        else None,
    }
    return {name: value for name, value in view.items() if value is not None}
