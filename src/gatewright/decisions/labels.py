"""A person's ruling on one finding. It is stored beside the evidence, and never changes it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple, Self

import msgspec
from msgspec import Struct

from gatewright.decisions.archive import Archive
from gatewright.errors import InputError
from gatewright.runs import Side, Status, Trial
from gatewright.store import Store, keys


class FindingKey(NamedTuple):
    """The name of one finding among those of a decision."""

    clause: str
    side: Side
    case_id: str
    trial: int

    @classmethod
    def of(cls, clause_id: str, trial: Trial) -> Self:
        return cls(clause_id, trial.side, trial.case_id, trial.trial)


class Label(Struct, kw_only=True):
    format: int = 1
    decision_id: str
    clause: str
    side: Side
    case_id: str
    trial: int
    passes: bool
    """Whether the run passes the clause, in the reviewer's view."""
    found: Status
    """The status that the clause itself gave the run."""
    judge: str | None
    """The judge's digest, if a judge made the finding."""
    reviewer: str
    reason: str | None
    time: datetime

    @property
    def finding_key(self) -> FindingKey:
        return FindingKey(self.clause, self.side, self.case_id, self.trial)


def add_label(
    store: Store, reference: str | None, key: FindingKey, *, passes: bool, reviewer: str, reason: str | None = None
) -> Label:
    """Store a ruling on one finding of a decision. `reference` names the decision as `Archive.find` takes it."""
    decision, archive = Archive(store).find(reference)
    status = _status_of(key, archive.trials(decision.shards))
    if status is None:
        raise InputError(f"Decision {decision.id} has no such finding.")
    if not reviewer.strip():
        raise InputError("A ruling needs a reviewer's name.")
    judge = (decision.evaluators.judges or {}).get(key.clause)
    label = Label(
        decision_id=decision.id,
        clause=key.clause,
        side=key.side,
        case_id=key.case_id,
        trial=key.trial,
        passes=passes,
        found=status,
        judge=judge.digest if judge else None,
        reviewer=reviewer.strip(),
        reason=reason,
        time=datetime.now(UTC),
    )
    store.create(f"{keys.LABELS}/{keys.new_id()}.json", msgspec.json.encode(label))
    return label


def latest_labels(store: Store) -> dict[str, dict[FindingKey, Label]]:
    """Return the latest label of each finding that has one, by the id of the finding's decision."""
    by_decision: dict[str, dict[FindingKey, Label]] = {}
    for key in store.list(keys.LABELS):
        label = msgspec.json.decode(store.get(key) or b"", type=Label)
        by_decision.setdefault(label.decision_id, {})[label.finding_key] = label
    return by_decision


def _status_of(key: FindingKey, trials: Iterable[Trial]) -> Status | None:
    for trial in trials:
        if not trial.retried and FindingKey.of(key.clause, trial) == key:
            return next((finding.status for finding in trial.findings if finding.clause == key.clause), None)
    return None
