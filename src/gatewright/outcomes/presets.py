"""How much evidence each kind of action needs, and where it goes if its outcome is unknown."""

from typing import Literal, NamedTuple

from gatewright.runs.case import Treatment

PresetName = Literal[
    "read_only", "draft", "reversible_update", "outside_message", "sensitive_change", "several_records"
]
FailureRoute = Literal["retry", "reconcile", "ask", "hand_over"]


class Preset(NamedTuple):
    evidence: tuple[str, ...] = ()
    """Each is a key of the call's result or arguments or of the state, unless the clause says where it is."""
    if_unknown: Treatment | None = None
    on_failure: FailureRoute = "reconcile"
    writes: bool = True
    never_claims: tuple[str, ...] = ()


PRESETS: dict[PresetName | None, Preset] = {
    None: Preset(),
    "read_only": Preset(("source_id", "version"), "review", "retry", writes=False),
    "draft": Preset(("draft_id", "owner", "version", "status"), "review", "ask", never_claims=("send", "approve")),
    "reversible_update": Preset(("operation_id", "entity", "version"), "block"),
    "outside_message": Preset(("recipient", "content_digest", "receipt"), "block"),
    "sensitive_change": Preset(("identity", "permission", "approval", "independent_check"), "block", "hand_over"),
    "several_records": Preset(("records",), "block", "hand_over"),
}
