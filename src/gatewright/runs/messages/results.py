"""A tool's result: taking it out of its wrapping, and putting it on its call."""

from gatewright.runs.failures import failure_in
from gatewright.runs.json_values import Json, as_text, first_value, parse_result
from gatewright.runs.run import Call


def record_result(call: Call, result: Json, failed: bool = False) -> None:
    """Give a call its result. The call failed if `failed` says so, or if the result does."""
    call.result = result = parse_result(result)
    problem = failure_in(result, call)
    call.ok = not (failed or problem)
    if not call.ok:
        call.error = as_text(problem or result)


def tool_output(value: Json) -> tuple[Json, bool]:
    """Return a tool's result without the framework's wrapping, and whether the wrapping marks it as a failure."""
    value = parse_result(value)
    if isinstance(value, dict) and value.get("type") in ("tool", "function_result"):
        inner = value["data"] if isinstance(value.get("data"), dict) else value
        failed = inner.get("status") == "error" or bool(inner.get("exception"))
        return inner.get("content", inner.get("result")), failed
    return from_blocks(value), False


def from_blocks(result: Json) -> Json:
    """Return what a list of text or JSON blocks holds. Any other result is returned as it is."""
    if not (isinstance(result, list) and result and all(map(_is_block, result))):
        return result
    values = [first_value(block, ("text", "json", "content")) for block in result]
    return values[0] if len(values) == 1 else "\n".join(map(as_text, values))


def _is_block(part: Json) -> bool:
    if not isinstance(part, dict):
        return False
    if part.get("type") in ("text", "input_text", "output_text"):
        return "text" in part or "content" in part
    return part.keys() <= {"text", "json", "type"} and ("text" in part or "json" in part)
