"""The types that every stage shares."""

from gatewright.runs.case import Action, Case, Fixture, ToolAnswer, case_from_row, case_to_row, input_id
from gatewright.runs.json_values import digest, parse_arguments, parse_result
from gatewright.runs.messages import parse_messages, to_openai
from gatewright.runs.run import Call, Message, Run, Source, Usage
from gatewright.runs.trial import Finding, Side, Status, Trial

__all__ = [
    "Action",
    "Call",
    "Case",
    "Finding",
    "Fixture",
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
    "parse_arguments",
    "parse_messages",
    "parse_result",
    "to_openai",
]
