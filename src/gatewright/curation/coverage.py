"""What a dataset covers, and what it does not."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from gatewright.contracts import Clause, Contract
from gatewright.contracts.checks.base import ANY_CASE_FIELD
from gatewright.contracts.tool_names import tool_set
from gatewright.datasets import Dataset
from gatewright.runs import Case
from gatewright.runs.result import Result

if TYPE_CHECKING:
    import pandas as pd

STALE_DAYS = 90
NONE = "(none)"


class Coverage(Result):
    rows: int
    owner: str | None
    days_since_review: int | None
    must_pass: int
    intents: dict[str, int]
    clauses: dict[str, int]
    origins: dict[str, int]
    gaps: list[str]


def measure_coverage(dataset: Dataset, contract: Contract | None, intents: Sequence[str]) -> Coverage:
    """Count the cases by intent, clause and origin. `intents` are those that the agent should handle."""
    import pandas as pd

    table = dataset.to_pandas()
    by_intent = table["intent"].replace("", None).fillna(NONE).value_counts()
    clauses = contract.clauses if contract else []
    can_test = pd.DataFrame({clause.id: [_can_test(case, clause) for case in dataset.cases] for clause in clauses})
    return Coverage(
        rows=len(table),
        owner=dataset.manifest.owner,
        days_since_review=_days_since_review(dataset),
        must_pass=int(table["must_pass"].sum()),
        intents=_as_counts(by_intent.reindex(sorted({*intents, *by_intent.index}), fill_value=0)),
        clauses=_as_counts(can_test.sum()),
        origins=_as_counts(table["origin"].fillna(NONE).value_counts(sort=False)),
        gaps=coverage_gaps(dataset, contract, intents),
    )


def coverage_gaps(dataset: Dataset, contract: Contract | None, intents: Sequence[str]) -> list[str]:
    """Say in sentences what the dataset lacks. Every gate calls this, so it does without pandas."""
    cases, gaps = dataset.cases, []
    covered = {case.intent for case in cases}
    if uncovered := [intent for intent in dict.fromkeys(intents) if intent not in covered]:
        gaps.append(f"No case has the intent {', '.join(uncovered)}.")
    clauses = contract.clauses if contract else []
    if untested := [clause.id for clause in clauses if not any(_can_test(case, clause) for case in cases)]:
        gaps.append(f"No case has the expectations or fixtures for {', '.join(untested)}.")
    if {case.origin for case in cases} == {"synthetic"}:
        gaps.append("Every case is synthetic: the pass rate shows coverage, and is no failure rate.")
    if (days := _days_since_review(dataset) or 0) > STALE_DAYS:
        gaps.append(f"The dataset was last reviewed {days} days ago.")
    return gaps


def _days_since_review(dataset: Dataset) -> int | None:
    created = dataset.manifest.created
    return (datetime.now(UTC) - created).days if created else None


def _as_counts(series: "pd.Series[int]") -> dict[str, int]:
    return {str(name): int(number) for name, number in series.items()}


def _can_test(case: Case, clause: Clause) -> bool:
    """The case names the clause, or has a field that it reads and, if it is scripted, a tool that it names."""
    fields, tools = clause.scope.case_fields - {ANY_CASE_FIELD}, tool_set(tuple(sorted(clause.scope.named_tools)))
    has_field = not fields or any(getattr(case, name, case.extra.get(name)) not in (None, False) for name in fields)
    has_tool = not tools or case.fixtures is None or any(fixture.tool in tools for fixture in case.fixtures)
    return case.clause == clause.id or (has_field and has_tool)
