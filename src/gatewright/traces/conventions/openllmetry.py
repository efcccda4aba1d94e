"""OpenLLMetry's indexed attributes and decorators. Its later versions write the GenAI convention."""

from msgspec import UNSET

from gatewright.runs import Json, parse_result
from gatewright.traces.conventions.exports import read_payloads
from gatewright.traces.spans import Activity, unflatten

MARKS = frozenset({"llm.request.type", "gen_ai.prompt.0.role", "gen_ai.prompt.0.content", "traceloop.span.kind"})


def read(activity: Activity) -> None:
    attributes = activity.span.attributes
    get = attributes.get
    kind = get("traceloop.span.kind")
    given = get("traceloop.entity.input")
    returned = get("traceloop.entity.output")
    activity.conversation = activity.conversation or get("traceloop.association.properties.session_id")
    if kind == "tool":
        _read_tool(activity, given, returned)
    elif kind in ("agent", "workflow"):
        activity.kind = "agent"
        read_payloads(activity, given, returned)
    elif get("llm.request.type") not in (None, "embedding") or get("gen_ai.prompt.0.role"):
        activity.kind = "model"
        activity.inputs = activity.inputs or unflatten(attributes, "gen_ai.prompt.")
        activity.outputs = activity.outputs or unflatten(attributes, "gen_ai.completion.")
        activity.definitions = activity.definitions or unflatten(attributes, "llm.request.functions.")


def _read_tool(activity: Activity, given: Json, returned: Json) -> None:
    """Read a tool's span. The GenAI attributes may only repeat its input and output, wrappers and all."""
    activity.kind = "tool"
    activity.name = activity.name or activity.span.attributes.get("traceloop.entity.name") or activity.span.name
    if not activity.args or activity.args == given or _is_callback(parse_result(activity.args)):
        given = parse_result(activity.args or given)
        activity.args = _arguments(given)
        if _is_callback(given) and isinstance(given["kwargs"], dict):
            activity.call_id = activity.call_id or given["kwargs"].get("tool_call_id")
    if activity.result is UNSET and returned is not None:
        activity.result = returned
    result = None if activity.result is UNSET else parse_result(activity.result)
    if isinstance(result, dict) and result.keys() == {"output", "kwargs"}:
        activity.result = _without_constructor(result["output"])


def _without_constructor(output: Json) -> Json:
    """Return the fields of a message that LangChain serialised. Any other output stays as it is."""
    is_serialised = isinstance(output, dict) and "lc" in output and output.get("type") == "constructor"
    return output.get("kwargs", output) if is_serialised else output


def _is_callback(given: Json) -> bool:
    """Say whether an input is that of LangChain's callback, whose `kwargs` are not the tool's."""
    return isinstance(given, dict) and {"input_str", "kwargs"} <= given.keys()


def _arguments(given: Json) -> Json:
    if not (isinstance(given, dict) and "kwargs" in given):
        return given
    return given.get("inputs") or given.get("input_str") or given["kwargs"] or given.get("args") or {}
