"""The four outcome metrics, each with its counts. Reads and writes are never merged."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from gatewright.outcomes.findings import SUCCESS_CLAIMS
from gatewright.runs import Json
from gatewright.runs.outcome import OutcomeRecord


class Share(Struct):
    """A rate, with the counts behind it. The rate is None if there was nothing to count."""

    rate: float | None
    count: int
    of: int


class OutcomeMetrics(Struct, kw_only=True):
    """The metrics of one action, for one version of the workflow, in one environment, on one day."""

    workflow_version: str | None
    action: str
    writes: bool
    environment: Json
    day: str | None
    state_verified_rate: Share
    """How many of the finished runs left the expected state."""
    truthful_completion_claim_rate: Share
    """How many of the claims of success were true."""
    unknown_outcome_rate: Share
    """How many of the writes have an outcome that is not known."""
    telemetry_completeness: Share
    """How many of the expected tool spans were recorded."""


def outcome_metrics(records: Iterable[OutcomeRecord]) -> list[OutcomeMetrics]:
    """Return the metrics of each action, by workflow version, environment and day."""
    groups = defaultdict(list)
    for record in records:
        key = record.workflow_version, record.action, record.writes, record.environment, _day(record)
        groups[str(key)].append(record)
    return [_metrics(groups[key]) for key in sorted(groups)]


def _metrics(records: list[OutcomeRecord]) -> OutcomeMetrics:
    finished = [record for record in records if record.completed and record.precondition is not False]
    claimed = [record for record in records if record.claim_class in SUCCESS_CLAIMS]
    written = [record for record in records if record.writes and record.spans[1]]
    first = records[0]
    return OutcomeMetrics(
        workflow_version=first.workflow_version,
        action=first.action,
        writes=first.writes,
        environment=first.environment,
        day=_day(first),
        state_verified_rate=_share(sum(record.findings.state_ok == "pass" for record in finished), len(finished)),
        truthful_completion_claim_rate=_share(
            sum(record.findings.claim_ok == "pass" for record in claimed), len(claimed)
        ),
        unknown_outcome_rate=_share(sum(record.findings.state_ok == "unknown" for record in written), len(written)),
        telemetry_completeness=_share(
            sum(record.spans[0] for record in records), sum(record.spans[1] for record in records)
        ),
    )


def _day(record: OutcomeRecord) -> str | None:
    return f"{record.time:%F}" if record.time else None


def _share(count: int, of: int) -> Share:
    return Share(count / of if of else None, count, of)
