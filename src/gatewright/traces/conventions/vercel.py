"""The attributes of the Vercel AI SDK."""

from msgspec import UNSET

from gatewright.runs import parse_result
from gatewright.traces.spans import Activity

MARKS = frozenset({"ai.operationId"})


def read(activity: Activity) -> None:
    get = activity.span.attributes.get
    operation = str(get("ai.operationId"))
    if operation == "ai.toolCall":
        activity.kind = "tool"
        activity.name = get("ai.toolCall.name")
        activity.call_id = get("ai.toolCall.id")
        activity.args = get("ai.toolCall.args", get("ai.toolCall.input"))
        activity.result = get("ai.toolCall.result", get("ai.toolCall.output", UNSET))
    elif operation.endswith((".doGenerate", ".doStream")):
        activity.kind = "model"
        activity.inputs = get("ai.prompt.messages")
        activity.definitions = get("ai.prompt.tools")
        text = get("ai.response.text")
        calls = parse_result(get("ai.response.toolCalls")) or []
        if text or calls:
            activity.outputs = [{"role": "assistant", "content": [text or "", *calls]}]
    elif operation.startswith(("ai.generate", "ai.stream")):
        activity.kind = "agent"
