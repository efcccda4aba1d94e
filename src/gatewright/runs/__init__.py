"""The types that every stage shares."""

from gatewright.runs.case import Action, Answer, Case, Fixture, case_from_row, case_to_row, input_id
from gatewright.runs.messages import parse_messages, to_openai
from gatewright.runs.run import Call, Message, Run, Source, Usage
from gatewright.runs.trial import Finding, Side, Status, Trial
from gatewright.runs.values import digest, parse_arguments, parse_result

__all__ = [
    "Action",
    "Answer",
    "Call",
    "Case",
    "Finding",
    "Fixture",
    "Message",
    "Run",
    "Side",
    "Source",
    "Status",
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
