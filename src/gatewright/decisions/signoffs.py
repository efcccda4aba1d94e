"""A reviewer's answer to a REVIEW. It holds for the same inputs and no new reason, and so for no other change."""

from datetime import UTC, datetime

import msgspec

from gatewright.decisions.record import Decision, Reason, Signoff
from gatewright.errors import InputError, StoreError
from gatewright.runs import digest
from gatewright.runs.json_values import json_file
from gatewright.store import Store
from gatewright.store.keys import new_id


def sign(store: Store, decision: Decision, reviewer: str, reason: str, *, approved: bool) -> tuple[Signoff, str]:
    """Store a reviewer's answer to a REVIEW. Return the sign-off, and where it was stored."""
    if decision.decision != "REVIEW":
        advice = "Nobody can sign off a BLOCK: mend the agent." if decision.decision == "BLOCK" else "It needs none."
        raise InputError(f"Decision {decision.id} is {decision.decision}. {advice}")
    if not (reviewer.strip() and reason.strip()):
        raise InputError("A sign-off needs the reviewer's name and a reason.")
    signoff = Signoff(
        decision_id=decision.id,
        approved=approved,
        reviewer=reviewer.strip(),
        reason=reason.strip(),
        time=datetime.now(UTC),
        inputs=_inputs_digest(decision),
        reasons=sorted(_reason_keys(decision)),
    )
    key = f"{new_id()}.json"
    store.create(key, json_file(signoff, indent=1))
    return signoff, store.locate(key)


def answer_to(store: Store, decision: Decision) -> Signoff | None:
    """Return the latest sign-off that covers the decision, if there is one."""
    if decision.decision != "REVIEW":
        return None
    inputs = _inputs_digest(decision)
    reasons = _reason_keys(decision)
    for key in reversed([key for key in store.list() if key.endswith(".json")]):
        try:
            signoff = msgspec.json.decode(store.get(key) or b"", type=Signoff)
        except ValueError as error:
            raise StoreError(f"{store.locate(key)} is not a sign-off: {error}.") from None
        if signoff.inputs == inputs and reasons <= set(signoff.reasons):
            return signoff
    return None


def _inputs_digest(decision: Decision) -> str:
    """Hash what was judged, and by what. An agent with no digest gets the decision's id, and so never matches again."""
    agents = [side.digest or decision.id for side in (decision.candidate, decision.baseline) if side]
    dataset = decision.dataset.digest if decision.dataset else None
    return digest([decision.contract.digest, dataset, decision.evaluators.digest, agents])


def _reason_keys(decision: Decision) -> set[str]:
    return {_reason_key(reason) for reason in decision.reasons}


def _reason_key(reason: Reason) -> str:
    """Name a reason without its figures, which differ from run to run."""
    parts = [reason.kind, reason.clause, reason.case_id]
    if reason.kind in ("weakened", "grip"):
        parts.append(reason.message)  # Only the message tells two such reasons apart.
    return " ".join(part for part in parts if part)
