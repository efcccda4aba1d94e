"""OpenAI's Responses API, which Foundry's agents speak too. Calls and results are items that have no role."""

from gatewright.runs.json_values import JsonObject
from gatewright.runs.messages.forms.openai_chat import read_hosted_call, read_tool_call
from gatewright.runs.messages.pieces import Approval, Form, Piece, ReadPieces, read_call, read_result, read_text


def reader_of(kind: str) -> ReadPieces | None:
    """Return the reader of a call or a result of any tool, such as `web_search_call` or `shell_call_output`."""
    if kind.endswith("_call"):
        return read_tool_call
    return read_result if kind.endswith(("_call_output", "_call_result")) else None


def _read_approval_request(item: JsonObject) -> list[Piece]:
    return read_call(item, "mcp")


def _read_approval_response(item: JsonObject) -> list[Piece]:
    return [Approval(str(item["approval_request_id"]), approved=bool(item["approve"]))]


def _read_mcp_call(item: JsonObject) -> list[Piece]:
    """Read an MCP call. One that names a request for approval is that request's call, carried out."""
    if request_id := item.get("approval_request_id"):
        return [Approval(str(request_id), approved=True), *read_hosted_call(item)]
    return read_hosted_call(item)


FORM = Form(
    parts={
        "input_text": read_text,
        "output_text": read_text,
        "mcp_call": _read_mcp_call,
        "mcp_approval_request": _read_approval_request,
        "mcp_approval_response": _read_approval_response,
        "program": read_hosted_call,
        "program_output": read_result,
        "tool_search_output": read_result,
    }
)
