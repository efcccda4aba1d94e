"""A reviewer's answer to a REVIEW. It holds for the same inputs and no new reason, and so for no other change."""

from datetime import UTC, datetime

import msgspec

from gatewright.decisions.record import Decision, Signoff
from gatewright.errors import InputError, StoreError
from gatewright.runs import digest
from gatewright.runs.json_values import json_file
from gatewright.store import Store
from gatewright.store.keys import new_id


def sign(store: Store, decision: Decision, reviewer: str, reason: str, *, approved: bool) -> tuple[Signoff, str]:
    """The sign-off, and where it was stored."""
    if decision.decision != "REVIEW":
        why = "Nobody can sign off a BLOCK: mend the agent." if decision.decision == "BLOCK" else "It needs none."
        raise InputError(f"Decision {decision.id} is {decision.decision}. {why}")
    if not (reviewer.strip() and reason.strip()):
        raise InputError("A sign-off needs the reviewer's name and a reason.")
    signoff = Signoff(
        decision_id=decision.id,
        approved=approved,
        reviewer=reviewer.strip(),
        reason=reason.strip(),
        time=datetime.now(UTC),
        inputs=_inputs(decision),
        reasons=sorted(_reasons(decision)),
    )
    key = f"{new_id()}.json"
    store.create(key, json_file(signoff, indent=1))
    return signoff, store.locate(key)


def answer_to(store: Store, decision: Decision) -> Signoff | None:
    """The latest sign-off that covers the decision."""
    if decision.decision != "REVIEW":
        return None
    inputs, reasons = _inputs(decision), _reasons(decision)
    for key in reversed([key for key in store.list() if key.endswith(".json")]):
        try:
            signoff = msgspec.json.decode(store.get(key) or b"", type=Signoff)
        except ValueError as error:
            raise StoreError(f"{store.locate(key)} is not a sign-off: {error}.") from None
        if signoff.inputs == inputs and reasons <= set(signoff.reasons):
            return signoff
    return None


def _inputs(decision: Decision) -> str:
    agents = [side.digest or decision.id for side in (decision.candidate, decision.baseline) if side]
    return digest(
        [decision.contract.digest, decision.dataset and decision.dataset.digest, decision.evaluators.digest, agents]
    )


def _reasons(decision: Decision) -> set[str]:
    """Without their figures, which differ from run to run."""
    return {
        " ".join(filter(None, (r.kind, r.clause, r.case_id, r.message if r.kind in ("weakened", "grip") else None)))
        for r in decision.reasons
    }
