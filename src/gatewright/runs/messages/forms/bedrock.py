"""Amazon Bedrock's Converse API, which Strands uses too. A part has no type: its one key says what it is."""

from gatewright.runs.json_values import JsonObject
from gatewright.runs.messages.pieces import Form, Nested, Piece, read_call, read_result


def _read_cited_text(block: JsonObject) -> list[Piece]:
    return [Nested(block.get("content"))]


def _read_guarded_text(block: JsonObject) -> list[Piece]:
    return [Nested(block["text"]["text"])] if block.get("text") else []


FORM = Form(
    fields={
        "toolUse": read_call,
        "toolResult": read_result,
        "citationsContent": _read_cited_text,
        "guardContent": _read_guarded_text,
    }
)
