"""Gemini's contents, in the snake case of its Python SDK and the camel case of its REST API. A part has no type."""

from gatewright.runs.json_values import JsonObject
from gatewright.runs.messages.forms.openai_chat import read_tool_call
from gatewright.runs.messages.pieces import Answer, Form, Piece, id_of, read_call, read_result, read_text
from gatewright.runs.run import Call

CODE_TOOL = "code_execution"


def without_thought(part: JsonObject) -> JsonObject:
    """Return the part without its text, if that is a thought. A call beside a thought is still a call."""
    return part | {"text": None} if part.get("thought") else part


def _read_function_call(call: JsonObject) -> list[Piece]:
    if call.get("args") is None and "arguments" not in call:  # Gemini leaves out arguments that are empty.
        call = call | {"args": {}}
    return read_call(call)


def _read_server_call(call: JsonObject) -> list[Piece]:
    tool_type = call.get("tool_type") or call.get("toolType")
    if not tool_type:  # Others wrap an ordinary call in the same key.
        return read_tool_call(call)
    name = call.get("tool_name") or call.get("toolName") or tool_type.lower()
    return read_call(call | {"name": name, "toolType": None}, tool_type.lower())


def _read_code(code: JsonObject) -> list[Piece]:
    return [Call(CODE_TOOL, {"code": code["code"]}, id=id_of(code), type=CODE_TOOL)]


def _read_code_result(result: JsonObject) -> list[Piece]:
    return [Answer(id_of(result), CODE_TOOL, result.get("output"), failed=result["outcome"] != "OUTCOME_OK")]


def _read_transcription(transcription: JsonObject) -> list[Piece]:
    return read_text({"text": transcription.get("text")})


FORM = Form(
    fields={
        **dict.fromkeys(("function_call", "functionCall"), _read_function_call),
        **dict.fromkeys(("function_response", "functionResponse", "tool_response", "toolResponse"), read_result),
        **dict.fromkeys(("tool_call", "toolCall"), _read_server_call),
        **dict.fromkeys(("executable_code", "executableCode"), _read_code),
        **dict.fromkeys(("code_execution_result", "codeExecutionResult"), _read_code_result),
        **dict.fromkeys(("audio_transcription", "audioTranscription"), _read_transcription),
    }
)
