"""What judges and probes find out about a run. The trial stores it, so that neither is needed to check it again."""

from msgspec import Struct

from gatewright.runs.json_values import Json


class Evidence(Struct, omit_defaults=True, kw_only=True):
    """What was gathered for one clause: a judge's answer, or a probe's readings of the system of record."""

    scores: dict[str, float] = {}
    """A rubric gives 0 to 1 for each dimension that applies. Foundry gives each metric on its own scale."""
    reasons: dict[str, str] = {}
    """The judge's reason for each score."""
    passed: dict[str, bool] = {}
    """Whether each of Foundry's metrics passed."""
    skipped: str | None = None
    """Why the judge gave no score, if it chose not to."""
    error: str | None = None
    """Why the judge or the probe failed, if it did."""
    raw: str | None = None
    """The judge's answer as it came, if it could not be read."""
    unsampled: bool = False
    """The run is live traffic that fell outside the judged sample."""
    unsteady: bool = False
    """The judge failed the run, but passed it when it was asked again."""
    before: Json = None
    """The state that the probe read before the trial."""
    after: Json = None
    """The state that the probe read after the trial."""


EvidenceByClause = dict[str, Evidence]
