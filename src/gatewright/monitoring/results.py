"""What watch returns."""

from collections import Counter, defaultdict

from msgspec import Struct, field

from gatewright.errors import GatewrightError
from gatewright.monitoring.incidents import Alert
from gatewright.monitoring.scores import Score
from gatewright.outcomes.metrics import OutcomeMetrics
from gatewright.runs.result import Result

UNDELIVERED = "could not be sent, and wait for the next pass."


class ClauseRate(Struct, omit_defaults=True):
    """How one clause ended on the runs of one agent version and one intent."""

    clause: str
    agent_version: str | None
    intent: str | None
    pass_rate: float | None
    """The share of passes among the runs that the clause applied to, or None if it applied to none."""
    applied: int
    passed: int = field(default=0, name="pass")
    failed: int = field(default=0, name="fail")
    unknown: int = 0
    not_applicable: int = 0
    errored: int = field(default=0, name="error")


class WatchResult(Result, kw_only=True):
    scored: int = 0
    violations: int = 0
    """How many runs failed a `block` clause."""
    candidates: int = 0
    """How many failures became candidate rows."""
    incomplete: int = 0
    waiting: int = 0
    """How many traces have yet to end."""
    judged: int = 0
    rates: list[ClauseRate] = []
    outcomes: list[OutcomeMetrics] = []
    alerts: list[Alert] = []
    problems: list[str] = []
    failure: str | None = None
    """Why the pass stopped, if it did. What it had not stored by then is read again by the next."""

    @property
    def undelivered(self) -> list[str]:
        """The problems that say that alerts or scores could not be sent."""
        return [problem for problem in self.problems if UNDELIVERED in problem]

    def add_undelivered(self, what: str, error: GatewrightError) -> None:
        self.problems.append(f"{what} {UNDELIVERED} {error}")


class StatusCounts:
    """Counts how each clause ended, by agent version and intent."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str | None, str | None, tuple[tuple[str, str], ...]]] = Counter()

    def add(self, score: Score) -> None:
        self._counts[score.agent_version, score.intent, tuple(score.statuses.items())] += 1

    def update(self, other: "StatusCounts") -> None:
        self._counts.update(other._counts)

    def rates(self) -> list[ClauseRate]:
        groups: dict[tuple[str, str | None, str | None], Counter[str]] = defaultdict(Counter)
        for (version, intent, statuses), runs in self._counts.items():
            for clause, status in statuses:
                groups[clause, version, intent][status] += runs
        return [_rate(*key, groups[key]) for key in sorted(groups, key=str)]


def _rate(clause: str, version: str | None, intent: str | None, counts: Counter[str]) -> ClauseRate:
    applied = counts.total() - counts["not_applicable"]
    return ClauseRate(
        clause,
        version,
        intent,
        pass_rate=counts["pass"] / applied if applied else None,
        applied=applied,
        passed=counts["pass"],
        failed=counts["fail"],
        unknown=counts["unknown"],
        not_applicable=counts["not_applicable"],
        errored=counts["error"],
    )
