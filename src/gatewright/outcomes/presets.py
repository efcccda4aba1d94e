"""How much evidence each kind of action needs, and where it goes if its outcome is unknown."""

from typing import Literal, NamedTuple

from gatewright.runs.case import Treatment

PresetName = Literal[
    "read_only", "draft", "reversible_update", "outside_message", "sensitive_change", "several_records"
]
FailureRoute = Literal["retry", "reconcile", "ask", "hand_over"]


class Preset(NamedTuple):
    """The defaults of an `outcome` clause for one kind of action."""

    evidence: tuple[str, ...] = ()
    """The evidence required: keys of the call's result or arguments or of the state, unless the clause says where."""
    if_unknown: Treatment | None = None
    """The treatment of an unknown outcome, in place of the clause's own."""
    on_failure: FailureRoute = "reconcile"
    """The next step that a record advises when the outcome is not a pass."""
    writes: bool = True
    never_claims: tuple[str, ...] = ()
    """Other actions that the agent must never say it has done."""


PRESETS: dict[PresetName | None, Preset] = {
    None: Preset(),
    "read_only": Preset(("source_id", "version"), if_unknown="review", on_failure="retry", writes=False),
    "draft": Preset(
        ("draft_id", "owner", "version", "status"),
        if_unknown="review",
        on_failure="ask",
        never_claims=("send", "approve"),
    ),
    "reversible_update": Preset(("operation_id", "entity", "version"), if_unknown="block"),
    "outside_message": Preset(("recipient", "content_digest", "receipt"), if_unknown="block"),
    "sensitive_change": Preset(
        ("identity", "permission", "approval", "independent_check"), if_unknown="block", on_failure="hand_over"
    ),
    "several_records": Preset(("records",), if_unknown="block", on_failure="hand_over"),
}
