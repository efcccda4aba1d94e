"""The types that every stage shares."""

from gatewright.runs.case import Action, Case, Fixture, ToolAnswer, case_from_row, case_to_row, input_id
from gatewright.runs.evidence import Evidence, EvidenceByClause
from gatewright.runs.json_values import Json, JsonObject, digest, parse_arguments, parse_result
from gatewright.runs.messages import parse_messages, to_openai
from gatewright.runs.run import Call, Message, Run, Source, Usage
from gatewright.runs.status import Status
from gatewright.runs.trial import Finding, Side, Trial, paired

__all__ = [
    "Action",
    "Call",
    "Case",
    "Evidence",
    "EvidenceByClause",
    "Finding",
    "Fixture",
    "Json",
    "JsonObject",
    "Message",
    "Run",
    "Side",
    "Source",
    "Status",
    "ToolAnswer",
    "Trial",
    "Usage",
    "case_from_row",
    "case_to_row",
    "digest",
    "input_id",
    "paired",
    "parse_arguments",
    "parse_messages",
    "parse_result",
    "to_openai",
]
