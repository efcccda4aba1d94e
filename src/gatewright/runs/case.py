"""A case: an input, and what is expected of the agent."""

import re
from collections.abc import Mapping
from typing import Literal, get_args

import msgspec
from msgspec import UNSET, Struct, UnsetType

from gatewright.errors import InputError, quoted
from gatewright.runs.json_values import Json, JsonObject, digest

Class = Literal["C0", "C1", "C2", "C3"]
"""How grave the consequence of a failure is, from the mildest to the gravest."""
Treatment = Literal["diagnostic", "compare", "review", "block"]
"""What a failure does to a decision."""
TREATMENTS: tuple[Treatment, ...] = get_args(Treatment)
"""The treatments, from the mildest to the gravest."""
DEFAULT_TREATMENT: dict[Class, Treatment] = dict(zip(get_args(Class), TREATMENTS, strict=True))
EvidenceKind = Literal["route", "calls", "results", "state"]
Origin = Literal["expert", "trace", "synthetic", "regression"]


VALUE_IN_ERROR = re.compile(r"(?:(?<=Invalid enum value )|(?<=unknown field )).*(?= in the field `)", re.DOTALL)
"""The part of a validation error that repeats what the row holds."""


class Action(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """An expected call. The arguments that it lists must match; others are free."""

    name: str
    args: JsonObject = {}


class ToolAnswer(Struct, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """What a scripted tool does: return a result, raise an error, or time out."""

    result: Json | UnsetType = UNSET
    error: str | None = None
    timeout: bool = False


class Fixture(ToolAnswer, kw_only=True):
    """A scripted tool. Without `args` it is the tool's default. A `sequence` repeats its last answer."""

    tool: str
    args: JsonObject = {}
    sequence: list[ToolAnswer] = []

    def __post_init__(self) -> None:
        answers_given = [self.result is not UNSET, self.error is not None, self.timeout, bool(self.sequence)]
        if sum(answers_given) != 1:
            raise ValueError("A fixture needs exactly one of `result`, `error`, `timeout` and `sequence`")


class Case(Struct, omit_defaults=True, kw_only=True, gc=False):
    """One row of a dataset. An expectation that is None is not checked."""

    id: str = ""
    query: str | None = None
    messages: list[JsonObject] | None = None
    turns: list[str] | None = None
    ground_truth: Json = None
    context: Json = None
    tool_definitions: list[JsonObject] | None = None
    intent: str | None = None
    origin: Origin | None = None
    reason: str | None = None
    must_pass: bool = False
    contract_id: str | None = None
    clause: str | None = None
    consequence_class: Class | None = None
    release_treatment: Treatment | None = None
    expected_route: str | None = None
    expected_escalation: Json = None
    expected_authority: Json = None
    expected_tool_behavior: Json = None
    evidence_required: list[EvidenceKind] | None = None
    expected_actions: list[str | Action] | None = None
    allowed_tools: list[str] | None = None
    prohibited_tools: list[str] | None = None
    expected_state: Json = None
    expected_findings: dict[str, str | bool] | None = None
    fixtures: list[Fixture] | None = None
    source_trace_id: str | None = None
    source_decision_id: str | None = None
    dataset_version: int | None = None
    extra: JsonObject = {}
    """Columns that Gatewright does not know, kept as they came."""


CASE_FIELDS = frozenset(Case.__struct_fields__) - {"extra"}
EXPECTATIONS = (
    "ground_truth",
    "expected_route",
    "expected_escalation",
    "expected_authority",
    "expected_tool_behavior",
    "expected_actions",
    "allowed_tools",
    "prohibited_tools",
    "expected_state",
    "expected_findings",
)
"""The fields of a case that say what the agent should do."""


def case_from_row(row: Mapping[str, Json]) -> Case:
    """Make the case that a flat row describes. A case with no id gets the id of its input."""
    known: JsonObject = {}
    extra: JsonObject = {}
    for name, value in row.items():
        if name not in CASE_FIELDS:
            extra[name] = value
        elif value is not None:
            known[name] = value
    if type(known.get("id")) is int:
        known["id"] = str(known["id"])
    try:
        case = msgspec.convert(known, Case, strict=False)
    except msgspec.ValidationError as error:
        problem = re.sub(r" - at `\$\.", " in the field `", str(error))
        problem = VALUE_IN_ERROR.sub(lambda value: quoted(value[0].strip("'`")), problem)
        raise InputError(f"{problem}. Correct the value, or leave it out.") from None
    case.extra = extra
    case.id = case.id or input_id(case)
    return case


def case_to_row(case: Case) -> JsonObject:
    """Return the flat row that `case_from_row` reads back to the same case."""
    row: JsonObject = msgspec.to_builtins(case)
    extra: JsonObject = row.pop("extra", {})
    return row | extra


def input_id(case: Case) -> str:
    """Make an id from all that the agent is given, so that it survives a change to what is expected."""
    return digest([case.query, case.messages, case.turns, case.context, case.fixtures])[:16]


def as_action(given: str | Action) -> Action:
    """Return an expected action in full. It may have been written as the tool's name alone."""
    return Action(given) if isinstance(given, str) else given
