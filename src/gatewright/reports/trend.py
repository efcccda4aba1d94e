"""Decisions and live rates over time."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from gatewright.decisions.record import Decision
from gatewright.monitoring.scores import DAY, Score, day_of
from gatewright.reports.html import render_page


class Point(NamedTuple):
    label: str
    rate: float
    of: int
    version: str
    changes: list[str]
    baseline: float | None = None
    verdict: str | None = None


def render(decisions: Iterable[Decision], scores: Iterable[Score], days: int) -> str:
    return render_page("trend.html", decisions=_decisions(decisions), live=_live(scores), days=days)


def _decisions(decisions: Iterable[Decision]) -> dict[str, list[Point]]:
    points, last = defaultdict(list), dict[str, dict[str, Any]]()
    for decision in decisions:
        side, name = decision.candidate, decision.contract.id
        judges = [judge.digest for judge in (decision.evaluators.judges or {}).values()]
        inputs = {
            "contract": decision.contract.digest,
            "dataset": decision.dataset and decision.dataset.digest,
            "judge": judges,
        }
        changes = [what for what, value in inputs.items() if value != last.get(name, inputs)[what]]
        baseline = decision.baseline.pass_rate if decision.baseline else None
        about = f"{decision.time:%F %R}", side.pass_rate, sum(side.cases.values()), f"{side.agent} {side.version or ''}"
        points[name].append(Point(*about, changes, baseline, decision.decision))
        last[name] = inputs
    return points


def _live(scores: Iterable[Score]) -> dict[str, list[Point]]:
    import pandas as pd

    counts = Counter(
        (clause, int(score.time // DAY), score.agent_version or "", status == "pass")
        for score in scores
        for clause, status in score.statuses.items()
        if status != "not_applicable"
    )
    table = pd.DataFrame(
        [(*key, runs) for key, runs in counts.items()], columns=["clause", "day", "version", "passed", "runs"]
    )
    points: dict[str, list[Point]] = defaultdict(list)
    for (clause, day), rows in table.groupby(["clause", "day"]):
        series, version, runs = points[str(clause)], ", ".join(sorted(set(rows.version) - {""})), int(rows.runs.sum())
        new = set(rows.version) - {"", *series[-1].version.split(", ")} if series else ()
        changes = [f"agent {name}" for name in sorted(new)]
        series.append(Point(day_of(int(str(day)) * DAY), rows.runs[rows.passed].sum() / runs, runs, version, changes))
    return points
