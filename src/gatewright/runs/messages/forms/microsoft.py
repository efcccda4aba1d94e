"""Semantic Kernel and its successor, Agent Framework. Their `function_call` reads as that of the Responses API."""

from gatewright.runs.json_values import JsonObject
from gatewright.runs.messages.pieces import Approval, Form, Piece, Retold, id_of, read_call, read_result


def _read_approval_request(part: JsonObject) -> list[Piece]:
    return [Retold(read_call(part["function_call"]))]


def _read_approval_response(part: JsonObject) -> list[Piece]:
    return [Approval(id_of(part["function_call"]), approved=bool(part.get("approved")))]


FORM = Form(
    parts={
        "function_result": read_result,
        "function_approval_request": _read_approval_request,
        "function_approval_response": _read_approval_response,
    }
)
