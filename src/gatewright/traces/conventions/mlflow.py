"""MLflow's attributes, in its own export or in OTLP. Each value is JSON text."""

from gatewright.runs import parse_result
from gatewright.traces.conventions import exports
from gatewright.traces.spans import Activity

MARKS = frozenset({"mlflow.spanType"})
KINDS = {"AGENT": "agent", "LLM": "model", "CHAT_MODEL": "model", "TOOL": "tool"}


def read(activity: Activity) -> None:
    """Restate the attributes as those of a plain export, and read them so."""
    span = activity.span
    own = {
        key.removeprefix("mlflow."): parse_result(value)
        for key, value in span.attributes.items()
        if key.startswith("mlflow.")
    }
    usage = own.get("chat.tokenUsage") or {}
    span.attributes = span.attributes | {
        "export.type": own["spanType"],
        "export.kind": KINDS.get(own["spanType"]),
        "export.input": own.get("spanInputs"),
        "export.output": own.get("spanOutputs"),
        "export.input_tokens": usage.get("input_tokens"),
        "export.output_tokens": usage.get("output_tokens"),
        "export.definitions": own.get("chat.tools"),
        "export.conversation": own.get("trace.session") or parse_result(span.attributes.get("session.id")),
    }
    exports.read(activity)
