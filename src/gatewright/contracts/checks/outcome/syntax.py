"""The `outcome` clause as it is written."""

from typing import Annotated

from msgspec import Meta, Struct

from gatewright.contracts.checks.base import Text, ToolNames
from gatewright.outcomes.claims import Phrases
from gatewright.outcomes.mentions import ClaimClass
from gatewright.outcomes.presets import FailureRoute, PresetName
from gatewright.outcomes.probes import ProbeSyntax
from gatewright.runs.outcome import Commit


class Entity(Struct, forbid_unknown_fields=True):
    expected: Text
    """CEL over the case: the record, or the list of records, that may be touched."""
    actual: Text
    """CEL over a call: the record that it touched."""


class OutcomeSyntax(Struct, forbid_unknown_fields=True, kw_only=True):
    tool: ToolNames
    action: Text | None = None
    preset: PresetName | None = None
    entity: Entity | None = None
    probe: ProbeSyntax | None = None
    receipts: Text | None = None
    """A JSONL file of `operation_id`, `commit_status`, `before` and `state`, for runs that were not probed."""
    precondition: Text | None = None
    postcondition: Text | None = None
    """CEL over the state. By default, the state must hold what the case's `expected_state` lists."""
    commit: Text | None = None
    """CEL over a call that gives its commit status. By default, the result's `status` is read."""
    evidence: dict[str, Text] = {}
    """What a receipt must hold, each as CEL over the call and the state."""
    claims: dict[Commit, list[ClaimClass]] = {}
    """The only claims that are allowed in a commit status."""
    never_claims: list[Text] = []
    """Other actions that the agent must never say it has done."""
    phrases: Phrases = {}
    wait: Annotated[float, Meta(ge=0, le=600)] = 2
    """Seconds for which the state is read again, if a write has not shown yet."""
    on_failure: FailureRoute | None = None
    version: int | str = 1
    owner: str | None = None
    workflow_version: str | int | None = None
    intent: str | None = None
    system: str | None = None
