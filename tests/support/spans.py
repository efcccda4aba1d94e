"""Builds traces in OpenTelemetry's GenAI convention."""

import json

EPOCH = 1_790_000_000


def said(role, text):
    return [{"role": role, "parts": [{"type": "text", "content": text}]}]


def turn(number, query="Refund my order", *calls, reply="good", time=None, **attributes):
    """The spans of one turn, root last. A call is (tool, args) or (tool, args, result)."""
    start = int((EPOCH + number if time is None else time) * 1e9)

    def span(index, name, values):
        return {
            "traceId": f"{number + 1:032x}",
            "spanId": f"{number * 64 + index + 1:016x}",
            "parentSpanId": f"{number * 64 + 1:016x}" if index else "",
            "name": name,
            "startTimeUnixNano": str(start + index * 10**6),
            "endTimeUnixNano": str(start + (index * 10**6 + 10**5 if index else 10**8)),
            "attributes": {"gen_ai.operation.name": name.split()[0], **values},
        }

    spans = []
    for index, (name, args, *result) in enumerate(calls, 1):
        call = {"name": name, "call.id": f"k{index}", "call.arguments": args, "call.result": (result or ["done"])[0]}
        spans.append(span(index, f"execute_tool {name}", {f"gen_ai.tool.{key}": value for key, value in call.items()}))
    content = {"gen_ai.input.messages": said("user", query), "gen_ai.output.messages": said("assistant", reply)}
    return [*spans, span(0, "invoke_agent support", {"gen_ai.agent.name": "support", **content, **attributes})]


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def export(spans):
    """One OTLP/JSON export request."""
    listed = [
        span | {"attributes": [{"key": k, "value": {"stringValue": text(v)}} for k, v in span["attributes"].items()]}
        for span in spans
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]}


def arrive(*batches, path="live.jsonl"):
    with open(path, "a", encoding="utf-8") as file:  # noqa: PTH123
        file.writelines(json.dumps(export(spans)) + "\n" for spans in batches)
    return path
