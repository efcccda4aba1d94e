"""Decisions and live rates over time."""

from collections import Counter
from collections.abc import Iterable
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

from gatewright.decisions.record import Decision
from gatewright.monitoring.scores import DAY, Score, day_of
from gatewright.reports.html import render_page

if TYPE_CHECKING:
    import pandas as pd

INPUTS = ["contract", "dataset", "judge"]
"""The inputs of a decision whose changes the chart marks."""
CLAUSE_DAY = ["clause", "day"]
"""The columns that name one point of a live chart."""


class Point(NamedTuple):
    """One point of a chart: a decision, or one clause's live traffic on one day."""

    label: str
    """The decision's date and time, or the day."""
    rate: float
    total: int
    """How many cases or runs the rate is of."""
    version: str
    """The agent that was judged, or the agent versions that served the day's runs."""
    changes: list[str]
    """What is new since the point before."""
    baseline: float | None = None
    verdict: str | None = None


def render(decisions: Iterable[Decision], scores: Iterable[Score], days: int) -> str:
    return render_page("trend.html", decisions=decision_points(decisions), live=live_points(scores), days=days)


def decision_points(decisions: Iterable[Decision]) -> dict[str, list[Point]]:
    """Return a point for each decision, in the order given, by the id of its contract."""
    import pandas as pd

    # As objects, the values stay as they are: a missing baseline does not become NaN.
    table = pd.DataFrame([_decision_row(decision) for decision in decisions], dtype=object)
    if table.empty:
        return {}
    previous = table.groupby("contract_id")[INPUTS].shift()
    has_changed = previous.notna() & (previous != table[INPUTS])
    table["changes"] = [list(compress(INPUTS, flags)) for flags in has_changed.to_numpy()]
    return _points_by("contract_id", table)


def live_points(scores: Iterable[Score]) -> dict[str, list[Point]]:
    """Return a point for each day on which a clause applied to live runs, oldest first, by the clause's id."""
    counts = _count_runs(scores)
    if counts.empty:
        return {}
    counts["passes"] = counts["total"].where(counts["passed"], 0)
    days = counts.groupby(CLAUSE_DAY, as_index=False)[["total", "passes"]].sum()
    days["rate"] = days["passes"] / days["total"]
    days["label"] = (days["day"] * DAY).map(day_of)
    days["previous_day"] = days.groupby("clause")["day"].shift()

    versions = _versions_seen(counts, days)
    new_versions = versions[versions["is_new"]]
    days = days.set_index(CLAUSE_DAY)
    days["version"] = versions.groupby(CLAUSE_DAY)["version"].agg(", ".join).reindex(days.index, fill_value="")
    new_by_day = new_versions.groupby(CLAUSE_DAY)["version"].agg(tuple).to_dict()
    days["changes"] = [[f"agent {version}" for version in new_by_day.get(key, ())] for key in days.index]
    return _points_by("clause", days.reset_index())


def _decision_row(decision: Decision) -> dict[str, object]:
    candidate = decision.candidate
    judges = decision.evaluators.judges or {}
    return {
        "contract_id": decision.contract.id,
        "label": f"{decision.time:%F %R}",
        "rate": candidate.pass_rate,
        "total": sum(candidate.cases.values()),
        "version": f"{candidate.agent} {candidate.version or ''}",
        "baseline": decision.baseline.pass_rate if decision.baseline else None,
        "verdict": decision.decision,
        "contract": decision.contract.digest,
        "dataset": decision.dataset.digest if decision.dataset else "",
        "judge": " ".join(judge.digest for judge in judges.values()),
    }


def _count_runs(scores: Iterable[Score]) -> "pd.DataFrame":
    """Count the runs by clause, day, agent version and whether they passed.

    The scores are counted as they stream by, so the table does not grow with their number.
    """
    import pandas as pd

    counts = Counter(
        (clause, int(score.time // DAY), score.agent_version or "", status == "pass")
        for score in scores
        for clause, status in score.statuses.items()
        if status != "not_applicable"
    )
    rows = [(*key, total) for key, total in counts.items()]
    return pd.DataFrame(rows, columns=[*CLAUSE_DAY, "version", "passed", "total"])


def _versions_seen(counts: "pd.DataFrame", days: "pd.DataFrame") -> "pd.DataFrame":
    """List the agent versions of each clause and day. One `is_new` if the clause's previous point lacks it."""
    columns = [*CLAUSE_DAY, "version"]
    versions = counts.loc[counts["version"] != "", columns].drop_duplicates()
    versions = versions.merge(days[[*CLAUSE_DAY, "previous_day"]], on=CLAUSE_DAY).sort_values(columns)
    last_seen = versions.groupby(["clause", "version"])["day"].shift()
    versions["is_new"] = versions["previous_day"].notna() & (last_seen != versions["previous_day"])
    return versions


def _points_by(column: str, table: "pd.DataFrame") -> dict[str, list[Point]]:
    """Make a point of each row, and put it in the chart that the column names."""
    charts: dict[str, list[Point]] = {}
    for row in table.to_dict("records"):
        point = Point(**{field: row[field] for field in Point._fields if field in row})
        charts.setdefault(row[column], []).append(point)
    return charts
