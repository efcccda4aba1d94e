"""The Vercel AI SDK: model messages, and UI messages, in which one part holds both a call and its result."""

from gatewright.runs.json_values import Json, JsonObject
from gatewright.runs.messages.pieces import (
    Approval,
    Form,
    NextStep,
    Piece,
    ReadPieces,
    Retold,
    Unread,
    read_call,
    read_result,
    unknown_keys,
)
from gatewright.runs.messages.shapes import holds_call
from gatewright.runs.run import Call

OUTPUT_TYPES = ("text", "json", "content", "error-text", "error-json")
DENIED = "The call was denied."


def reader_of(kind: str) -> ReadPieces | None:
    """Return the reader of a UI part whose type ends in the name of a tool, or of the application's own data."""
    if kind.startswith("tool-"):
        return _read_ui_call
    return _read_data if kind.startswith("data-") else None


def _read_ui_call(part: JsonObject) -> list[Piece]:
    state = part["state"]
    call = part | {"name": part.get("toolName") or part["type"].partition("tool-")[2], "rawInput": None}
    if part.get("input") is None and "rawInput" in part:
        call["input"] = part["rawInput"]
    if state == "output-denied":
        call["error"] = DENIED
    elif state == "output-error":
        call["is_error"] = True
    elif part.get("preliminary"):
        call["output"] = None
    pieces = read_call(call)
    has_ended = state == "output-available" and not part.get("preliminary")
    if has_ended and isinstance(pieces[0], Call) and pieces[0].ok is None:  # The tool returned nothing.
        pieces[0].ok = True
    return pieces


def _read_data(part: JsonObject) -> list[Piece]:
    if holds_call(part.get("data")):
        return [Unread(part["type"], part)]
    return unknown_keys(part, frozenset({"type", "id", "data", "transient"}))


def _read_result(part: JsonObject) -> list[Piece]:
    output = part.get("output")
    kind = output.get("type") if isinstance(output, dict) else None
    if output and kind == "execution-denied":
        part = part | {"output": output.get("reason") or DENIED, "is_error": True}
    elif output and kind in OUTPUT_TYPES and "value" in output:
        part = part | {"output": output["value"], "is_error": kind in ("error-text", "error-json")}
    return read_result(part)


def _read_error(part: JsonObject) -> list[Piece]:
    return read_result(part | {"is_error": True})


def _read_approval(part: JsonObject) -> list[Piece]:
    return [Approval(str(part["approvalId"]), approved=bool(part["approved"]))]


def _read_invocation(part: JsonObject) -> list[Piece]:
    return read_call(part["toolInvocation"]) + unknown_keys(part, frozenset({"type", "toolInvocation"}))


def _read_invocations(invocations: Json) -> list[Piece]:
    return [Retold([piece for invocation in invocations for piece in read_call(invocation)])]


def _read_step_start(part: JsonObject) -> list[Piece]:
    return [NextStep()]


FORM = Form(
    parts={
        "tool-call": read_call,
        "tool-result": _read_result,
        "tool-error": _read_error,
        "tool-approval-response": _read_approval,
        "dynamic-tool": _read_ui_call,
        "tool-invocation": _read_invocation,
        "step-start": _read_step_start,
    },
    message_keys={"toolInvocations": _read_invocations},
)
