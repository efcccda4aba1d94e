"""What a dataset covers, and what it does not."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from gatewright.contracts import Clause, Contract
from gatewright.datasets import Dataset
from gatewright.runs import Case
from gatewright.runs.result import Result

STALE_DAYS = 90


class Coverage(Result):
    rows: int
    owner: str | None
    days_since_review: int | None
    must_pass: int
    intents: dict[str, int]
    clauses: dict[str, int]
    origins: dict[str, int]
    gaps: list[str]


def coverage(dataset: Dataset, contract: Contract | None, intents: Sequence[str]) -> Coverage:
    """`intents` are those that the agent should handle."""
    cases, manifest = dataset.cases, dataset.manifest
    by_intent = dict.fromkeys(intents, 0) | Counter(case.intent or "(none)" for case in cases)
    by_clause = (
        {clause.id: sum(_can_test(case, clause) for case in cases) for clause in contract.clauses} if contract else {}
    )
    origins = Counter(str(case.origin or "(none)") for case in cases)
    age = (datetime.now(UTC) - manifest.created).days if manifest.created else None
    gaps = [
        f"No case has the {kind} {', '.join(empty)}."
        for kind, counts in (("intent", by_intent), ("expectations or fixtures for", by_clause))
        if (empty := [name for name, number in counts.items() if not number])
    ]
    if set(origins) == {"synthetic"}:
        gaps.append("Every case is synthetic: the pass rate shows coverage, and is no failure rate.")
    if age is not None and age > STALE_DAYS:
        gaps.append(f"The dataset was last reviewed {age} days ago.")
    must_pass = sum(case.must_pass for case in cases)
    return Coverage(
        len(cases), manifest.owner, age, must_pass, dict(sorted(by_intent.items())), by_clause, dict(origins), gaps
    )


def _can_test(case: Case, clause: Clause) -> bool:
    """The case names the clause, or has a field that it reads and, if it is scripted, a tool that it names."""
    fields, tools = clause.scope.case_fields - {"*"}, clause.scope.named_tools
    has_field = not fields or any(getattr(case, name, case.extra.get(name)) not in (None, False) for name in fields)
    has_tool = not tools or case.fixtures is None or any(fixture.tool in tools for fixture in case.fixtures)
    return case.clause == clause.id or (has_field and has_tool)
