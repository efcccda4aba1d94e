"""A person's ruling on one finding. It is stored beside the evidence, and never changes it."""

from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from gatewright.decisions.archive import Archive
from gatewright.decisions.record import Decision
from gatewright.errors import InputError
from gatewright.runs import Side, Status
from gatewright.store import Store, keys


class Label(Struct, kw_only=True):
    format: int = 1
    decision_id: str
    clause: str
    side: Side
    case_id: str
    trial: int
    passes: bool
    found: Status
    """What the clause had found."""
    judge: str | None
    """The judge's identity, if one made the finding."""
    reviewer: str
    reason: str | None
    time: datetime

    @property
    def subject(self) -> tuple[str, str, str, str, int]:
        return self.decision_id, self.clause, self.side, self.case_id, self.trial


def add_label(
    store: Store,
    archive: Archive,
    decision: Decision,
    subject: tuple[str, str, str, int],
    passes: bool,
    reviewer: str,
    reason: str | None,
) -> Label:
    """`subject` is the clause, side, case and trial."""
    clause, *place = subject
    trials = [t for t in archive.trials(decision.shards) if [t.side, t.case_id, t.trial] == place and not t.retried]
    finding = next((finding for trial in trials for finding in trial.findings if finding.clause == clause), None)
    if finding is None or not reviewer.strip():
        raise InputError(
            "A ruling needs a reviewer's name." if finding else f"Decision {decision.id} has no such finding."
        )
    judge = (decision.evaluators.judges or {}).get(clause)
    label = Label(
        decision_id=decision.id,
        clause=clause,
        side=trials[0].side,
        case_id=trials[0].case_id,
        trial=trials[0].trial,
        passes=passes,
        found=finding.status,
        judge=judge.digest if judge else None,
        reviewer=reviewer.strip(),
        reason=reason,
        time=datetime.now(UTC),
    )
    store.create(f"{keys.LABELS}/{keys.new_id()}.json", msgspec.json.encode(label))
    return label


def labels(store: Store) -> list[Label]:
    """The latest on each finding."""
    stored = (msgspec.json.decode(store.get(key) or b"", type=Label) for key in store.list(keys.LABELS))
    return list({label.subject: label for label in stored}.values())
