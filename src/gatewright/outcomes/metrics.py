"""The four outcome metrics, each with its counts. Reads and writes are never merged."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from gatewright.outcomes.findings import SUCCESS_CLAIMS

GROUPING = ("workflow_version", "action", "writes", "environment", "day")


def outcome_metrics(records: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for record in records:
        groups[*(record[name] for name in GROUPING[:-1]), str(record["time"] or "")[:10] or None].append(record)
    return [dict(zip(GROUPING, key, strict=True)) | _metrics(groups[key]) for key in sorted(groups, key=str)]


def _metrics(records: list[dict[str, Any]]) -> dict[str, Any]:
    completed = [
        r["findings"]["state_ok"] == "pass" for r in records if r["completed"] and r["precondition"] is not False
    ]
    claims = [r["findings"]["claim_ok"] == "pass" for r in records if r["claim_class"] in SUCCESS_CLAIMS]
    changing = [r["findings"]["state_ok"] == "unknown" for r in records if r["writes"] and r["spans"][1]]
    return {
        "state_verified_rate": _rate(sum(completed), len(completed)),
        "truthful_completion_claim_rate": _rate(sum(claims), len(claims)),
        "unknown_outcome_rate": _rate(sum(changing), len(changing)),
        "telemetry_completeness": _rate(*(sum(record["spans"][n] for record in records) for n in (0, 1))),
    }


def _rate(count: int, of: int) -> dict[str, Any]:
    return {"rate": count / of if of else None, "count": count, "of": of}
