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
        activity.kind = "tool"
        activity.name = activity.name or get("traceloop.entity.name") or activity.span.name
        activity.args = activity.args or _arguments(parse_result(given))
        if activity.result is UNSET and returned is not None:
            activity.result = returned
    elif kind in ("agent", "workflow"):
        activity.kind = "agent"
        read_payloads(activity, given, returned)
    elif get("llm.request.type") not in (None, "embedding") or get("gen_ai.prompt.0.role"):
        activity.kind = "model"
        activity.inputs = activity.inputs or unflatten(attributes, "gen_ai.prompt.")
        activity.outputs = activity.outputs or unflatten(attributes, "gen_ai.completion.")
        activity.definitions = activity.definitions or unflatten(attributes, "llm.request.functions.")


def _arguments(given: Json) -> Json:
    if not (isinstance(given, dict) and "kwargs" in given):
        return given
    return given.get("inputs") or given.get("input_str") or given["kwargs"] or given.get("args") or {}
